//===- PtxWipes.h - What a wipe that ptxas compiled covers ------*- C++ -*-===//
//
// The wipe in PTX (see tools/patch/PtxWipe.h) zeroes the stack, and fills the
// registers and predicates with readings of the clock. ptxas has scheduled it,
// so its waits are taken on trust, and the best verdict is "present". The code
// here counts what the straight run of instructions before an exit overwrites.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_PTXWIPES_H
#define GPUTAINT_TOOLS_VERIFY_PTXWIPES_H

#include "tools/verify/Cubin.h"
#include "tools/verify/Sass.h"

namespace gputaint::verify {

struct PtxWipeCoverage {
  /// How many different registers and predicates are overwritten.
  size_t Registers = 0, Predicates = 0;
  /// How many bytes of the stack are zeroed, counting down from its top.
  uint64_t StackBytes = 0;
};

/// Returns what the wipe before the exit at offset \p Exit covers. \p Code is
/// the decoded code of \p Kernel.
PtxWipeCoverage coverageBefore(uint64_t Exit, const Routine &Kernel,
                               llvm::ArrayRef<Sass> Code,
                               const NvidiaArchitecture &Chip);

} // namespace gputaint::verify

#endif
