//===- Signals.h - Turns a kernel's bad access into an error ----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_SIGNALS_H
#define GPUTAINT_EMULATOR_EXEC_SIGNALS_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gputaint::emu {

/// Runs \p Body, and returns false if a SIGSEGV or SIGBUS cut it short. The
/// destructors of \p Body do not run in that case. A fault anywhere else in the
/// program still reaches the handler that the program had installed.
bool runCatchingBadAccess(llvm::function_ref<void()> Body);

} // namespace gputaint::emu

#endif
