//===- AbruptEnd.cpp - Erases and reports at a signal or _exit ------------===//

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

/// How long the closer may take, beyond its wait for kernels.
constexpr unsigned SecondsToClose = 20;

void onFatalSignal(int Signal) {
  // A handler that the program has installed since may pass the signal on to
  // this one, in the belief that the process will survive.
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

/// The static runtime can be part of a library that the program unloads, and
/// the closer and the handlers must not lose their code.
void keepOwnCodeLoaded() {
  if (Dl_info Own{}; dladdr(reinterpret_cast<void *>(&onFatalSignal), &Own))
    dlopen(Own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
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

  // This handler is not told the status, so a run that fails gets the
  // runtime's.
  std::at_quick_exit([] {
    if (int Status = Runtime::get().Lifecycle.closeFromAnywhere(0))
      std::_Exit(Status);
  });
  // The first process of a container ignores the signals that it has no handler
  // for, and must go on doing so.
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
  Verdict = finishReport(S);
}

int Lifetime::closeFromAnywhere(int Status) {
  // A child has no closer, and one of `vfork` must not even wake its parent's.
  // A thread that fails while it holds the lock would keep the closer out.
  if (CloserProcess != getpid() || Session::isHeld())
    return Status;
  if (Verdict < 0)
    sem_post(&CloseRequest);
  constexpr uint64_t TicksPerSecond = 200;
  unsigned ExitWait = Runtime::get().Settings.ExitWait;
  for (uint64_t Tick = 0;
       Verdict < 0 &&
       (ExitWait == 0 || Tick < (ExitWait + SecondsToClose) * TicksPerSecond);
       ++Tick)
    poll(nullptr, 0, 1000 / TicksPerSecond);
  return (Status & 0xff) == 0 && Verdict > 0 ? Verdict.load() : Status;
}

} // namespace gputaint

namespace {

/// The runtime may not exist yet, if it is itself refusing a setting.
[[noreturn]] void exitAtOnce(int Status) {
  if (gputaint::Lifetime *Life = gputaint::Lifetime::Watching)
    Status = Life->closeFromAnywhere(Status);
  while (true)
    syscall(SYS_exit_group, Status);
}

} // namespace

// Worker processes often end through these, which run no exit handler.
#pragma GCC visibility push(default)
void _exit(int Status) { exitAtOnce(Status); }
void _Exit(int Status) noexcept { exitAtOnce(Status); }
#pragma GCC visibility pop
