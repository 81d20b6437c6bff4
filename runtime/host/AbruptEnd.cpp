//===- AbruptEnd.cpp - Erases and reports at a signal or _exit ------------===//
//
// Exit handlers do not run when a process is killed by a signal, or ends
// through `_exit` or `quick_exit`. This file catches those endings, and hands
// the work to the closer thread that Lifetime.h describes.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Runtime.h"

#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gputaint {

namespace {

constexpr int FatalSignals[] = {SIGTERM, SIGINT, SIGABRT};

/// How many seconds the closer may take, on top of its wait for kernels.
constexpr unsigned SecondsToClose = 20;

void onFatalSignal(int Signal) {
  // The program may have installed a handler of its own since, which passes the
  // signal on to this one and expects the process to survive. Do nothing then.
  struct sigaction Action{};
  if (sigaction(Signal, nullptr, &Action) != 0 ||
      Action.sa_handler != onFatalSignal)
    return;
  Runtime::get().Lifecycle.closeFromAnywhere(0);
  // The signal is blocked until this handler returns, and then ends the
  // process.
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
}

/// Keeps the file that holds this code from being unloaded. The static runtime
/// can be part of a library that the program closes, while the closer and the
/// signal handlers still need their code.
void keepOwnCodeLoaded() {
  if (Dl_info ThisFile{};
      dladdr(reinterpret_cast<void *>(&onFatalSignal), &ThisFile))
    dlopen(ThisFile.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace

void Lifetime::watchForEnd() {
  if (IsWatching.load(std::memory_order_relaxed) || IsWatching.exchange(true))
    return;
  vendorHasStarted();
  keepOwnCodeLoaded();
  sem_init(&CloseRequest, 0, 0);
  // A new thread inherits this mask, so it gets none of the program's signals.
  sigset_t All, Former;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, &Former);
  std::thread(&Lifetime::runCloser, this).detach();
  pthread_sigmask(SIG_SETMASK, &Former, nullptr);
  CloserProcess = getpid();
  Watching = this;

  // A `quick_exit` handler is not told the exit status. So if the run fails,
  // the runtime's status replaces whichever the program gave.
  std::at_quick_exit([] {
    if (int Status = Runtime::get().Lifecycle.closeFromAnywhere(0))
      std::_Exit(Status);
  });
  // The first process of a container ignores any signal for which it has no
  // handler. Installing one would make those signals fatal.
  if (getpid() == 1)
    return;
  for (int Signal : FatalSignals)
    if (struct sigaction Action{}; sigaction(Signal, nullptr, &Action) == 0 &&
                                   Action.sa_handler == SIG_DFL) {
      Action.sa_handler = onFatalSignal;
      sigfillset(&Action.sa_mask);
      Action.sa_flags = SA_RESTART;
      sigaction(Signal, &Action, nullptr);
    }
}

void Lifetime::runCloser() {
  while (sem_wait(&CloseRequest) != 0) {
  }
  Session S(Session::Plain);
  EndingThread = std::this_thread::get_id();
  finishErasure(S);
  FinalStatus = finishReport(S);
}

int Lifetime::closeFromAnywhere(int Status) {
  // A forked child has no closer, and a child of `vfork` must not wake its
  // parent's. If this thread holds the runtime's lock, the closer could never
  // take it.
  if (CloserProcess != getpid() || Session::isHeld())
    return Status;
  if (FinalStatus < 0)
    sem_post(&CloseRequest);
  constexpr uint64_t TicksPerSecond = 200;
  unsigned ExitWait = Runtime::get().Settings.ExitWait;
  for (uint64_t Tick = 0;
       FinalStatus < 0 &&
       (ExitWait == 0 || Tick < (ExitWait + SecondsToClose) * TicksPerSecond);
       ++Tick)
    poll(nullptr, 0, 1000 / TicksPerSecond);
  return (Status & 0xff) == 0 && FinalStatus > 0 ? FinalStatus.load() : Status;
}

} // namespace gputaint

namespace {

/// Implements `_exit`. It avoids Runtime::get() until the closer exists, since
/// the runtime's own constructor exits this way when a setting is wrong.
[[noreturn]] void exitAtOnce(int Status) {
  if (gputaint::Lifetime *Lifecycle = gputaint::Lifetime::Watching)
    Status = Lifecycle->closeFromAnywhere(Status);
  while (true)
    syscall(SYS_exit_group, Status);
}

} // namespace

// Worker processes often end through `_exit` or `_Exit`, which run no exit
// handler. So the runtime replaces the C library's definitions.
#pragma GCC visibility push(default)
void _exit(int Status) { exitAtOnce(Status); }
void _Exit(int Status) noexcept { exitAtOnce(Status); }
#pragma GCC visibility pop
