//===- Lifetime.h - Resets, forks, signals and exit -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_LIFETIME_H
#define GPUTAINT_RUNTIME_HOST_LIFETIME_H

#include "runtime/host/Session.h"

#include <atomic>
#include <chrono>
#include <semaphore.h>
#include <thread>

namespace gputaint {

/// Erases what the devices still hold, and then writes the report, when the
/// process exits, calls `_exit`, or gets SIGTERM, SIGINT or SIGABRT.
///
/// At a normal exit, two handlers do that. The one that erases is registered
/// right after the vendor's library has started, so it runs after every later
/// handler that may use the GPU, and before the library shuts down. The one
/// that reports is registered before `main`, and so runs last.
///
/// At a fatal signal or `_exit`, the calling thread may be anywhere, even
/// inside `malloc`. It therefore only wakes a thread of the runtime's, called
/// the closer, and waits a limited time for that thread to erase and report.
class Lifetime {
public:
  /// \name Usable without a Session
  /// @{
  /// Registers the fork handlers, and the exit handler that reports. Call this
  /// once, before the program runs.
  static void registerHandlers();
  /// Registers the exit handler that erases, unless that has been done. Call
  /// this after any call that may have initialised the vendor's library.
  void vendorHasStarted();
  /// Starts the closer and catches fatal signals, unless that has been done.
  void watchForEnd();
  /// Wakes the closer, and waits for it to erase and report. Returns the exit
  /// status to use in place of \p Status. This is safe in a signal handler.
  int closeFromAnywhere(int Status);
  /// The process's Lifetime once watchForEnd() has run, and null until then.
  /// `_exit` uses this, because it may be called before the runtime exists.
  static inline std::atomic<Lifetime *> Watching;
  /// @}

  /// Erases and forgets all that a context holds. Call this before the context
  /// is destroyed or reset.
  void leave(Session &S, int Context);
  /// Erases, reports and ends the process, for `on_leak=abort`. It returns only
  /// if the process is ending already, or is a child that does not own the
  /// devices.
  void abortRun(Session &S);

  /// Whether another thread is ending the process, so that the calling thread
  /// must not return to the program.
  bool stopsThisThread() const {
    return EndingThread && *EndingThread != std::this_thread::get_id();
  }
  /// Whether a kernel was still running when the wait at exit timed out.
  bool hasGivenUpWaiting() const { return HasGivenUp; }

private:
  static void beforeFork();
  static void afterFork(bool InChild);
  void runCloser();

  /// Erases all that the devices hold. The runtime follows no call afterwards.
  void finishErasure(Session &S);
  bool waitAtExit(Session &S, int Context,
                  std::chrono::steady_clock::time_point Deadline);
  /// Writes the report, unless that has been done. Returns the exit status with
  /// which the run must fail, or 0.
  int finishReport(Session &S);

  std::atomic<bool> HasStarted, IsWatching;
  /// The process in which the closer runs, or 0.
  std::atomic<pid_t> CloserProcess;
  sem_t CloseRequest{};
  /// The result of finishReport(), or -1 until it has run.
  std::atomic<int> FinalStatus = -1;

  std::optional<std::thread::id> EndingThread;
  bool IsForked = false, HasGivenUp = false;
};

} // namespace gputaint

#endif
