//===- Signals.cpp - Turns a kernel's bad access into an error ------------===//

#include "emulator/exec/Signals.h"

#include <csetjmp>
#include <csignal>
#include <initializer_list>

namespace gputaint::emu {

namespace {

__attribute__((tls_model("initial-exec"))) thread_local sigjmp_buf *Escape;
struct sigaction FormerActions[NSIG];

void handle(int Signal, siginfo_t *Info, void *Context) {
  if (Escape)
    siglongjmp(*Escape, 1);
  const struct sigaction &Former = FormerActions[Signal];
  if (Former.sa_flags & SA_SIGINFO) {
    Former.sa_sigaction(Signal, Info, Context);
  } else {
    sigaction(Signal, &Former, nullptr);
    raise(Signal);
  }
}

bool install() {
  struct sigaction Action = {};
  Action.sa_sigaction = handle;
  // SA_NODEFER leaves the signal unblocked in the handler, so the jump out of
  // it need not restore a signal mask.
  Action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  for (int Signal : {SIGSEGV, SIGBUS})
    sigaction(Signal, &Action, &FormerActions[Signal]);
  return true;
}

} // namespace

bool runCatchingBadAccess(llvm::function_ref<void()> Body) {
  [[maybe_unused]] static const bool Installed = install();
  sigjmp_buf Buffer;
  if (sigsetjmp(Buffer, 0) != 0) {
    Escape = nullptr;
    return false;
  }
  Escape = &Buffer;
  Body();
  Escape = nullptr;
  return true;
}

} // namespace gputaint::emu
