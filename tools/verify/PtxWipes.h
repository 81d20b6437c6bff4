//===- PtxWipes.h - What a wipe that ptxas compiled covers ------*- C++ -*-===//
//
// This kind of wipe zeroes the stack, and fills the registers and predicates
// with readings of the clock. ptxas has scheduled it, so its waits are taken on
// trust. The code here reads the straight run of instructions before an exit.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_PTXWIPES_H
#define GPUTAINT_TOOLS_VERIFY_PTXWIPES_H

#include "tools/verify/Cubins.h"
#include "tools/verify/Sass.h"

namespace gputaint::verify {

struct Overwritten {
  /// How many different ones there are.
  size_t Registers = 0, Predicates = 0;
  /// So much of the stack is zeroed, from its top.
  uint64_t StackBytes = 0;
};

/// \p Exit is an offset in \p Code, which is that of \p Kernel.
Overwritten overwrittenBefore(uint64_t Exit, const Routine &Kernel,
                              llvm::ArrayRef<Sass> Code,
                              const NvidiaArchitecture &Chip);

} // namespace gputaint::verify

#endif
