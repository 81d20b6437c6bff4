//===- Signals.h - Turns a kernel's bad access into an error ----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_SIGNALS_H
#define GPUTAINT_EMULATOR_EXEC_SIGNALS_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gputaint::emu {

/// Runs \p Body, and returns false if a bad access cut it short. No destructor
/// runs then. Faults elsewhere in the program reach their former handler.
bool runCatchingBadAccess(llvm::function_ref<void()> Body);

} // namespace gputaint::emu

#endif
