//===- Lifetime.h - Resets, forks, signals and exit -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_LIFETIME_H
#define GPUTAINT_RUNTIME_HOST_LIFETIME_H

#include "runtime/host/Session.h"

#include <atomic>
#include <chrono>
#include <semaphore.h>
#include <thread>

namespace gputaint {

/// However the process ends, this erases what the devices still hold and then
/// writes the report.
///
/// At a normal exit those are two handlers. The one that erases is registered
/// right after the vendor's library has started, so it runs after every handler
/// that may use the GPU, and before the library shuts down. The one that
/// reports is registered before `main`, and so runs last.
///
/// At a fatal signal or `_exit`, the thread in question may be anywhere, even
/// inside `malloc`. It only wakes a thread of the runtime's, the closer, and
/// waits a limited time for that to do both.
class Lifetime {
public:
  /// \name Usable without a Session
  /// @{
  /// Call this once, before the program runs.
  static void registerHandlers();
  /// Call this after each call of the vendor's that starts its library.
  void vendorHasStarted();
  /// Starts the closer and catches fatal signals, unless that has been done.
  void watchForEnd();
  /// Has the closer erase and report. Returns the exit status that is to
  /// replace \p Status. It is safe in a signal handler.
  int closeFromAnywhere(int Status);
  /// It is null until watchForEnd() has been called.
  static inline std::atomic<Lifetime *> Watching;
  /// @}

  /// Call this before a context is destroyed or reset.
  void leave(Session &S, int Context);
  /// For `on_leak=abort`. It returns only if another thread is at it.
  void abortRun(Session &S);

  /// Whether another thread is ending the process.
  bool stopsThisThread() const {
    return EndingThread && *EndingThread != std::this_thread::get_id();
  }
  bool hasGivenUpWaiting() const { return HasGivenUp; }

private:
  static void beforeFork();
  static void afterFork(bool InChild);
  void runCloser();

  /// Erases all that the devices hold, for good.
  void finishErasure(Session &S);
  bool waitAtExit(Session &S, int Context,
                  std::chrono::steady_clock::time_point Deadline);
  /// Returns the status with which the run is to fail, or 0.
  int finishReport(Session &S);

  std::atomic<bool> HasStarted, IsWatching;
  /// The process in which the closer runs, or 0.
  std::atomic<pid_t> CloserProcess;
  sem_t CloseRequest{};
  /// What finishReport() has returned. It is negative until then.
  std::atomic<int> Verdict = -1;

  std::optional<std::thread::id> EndingThread;
  bool IsForked = false, HasGivenUp = false;
};

} // namespace gputaint

#endif
