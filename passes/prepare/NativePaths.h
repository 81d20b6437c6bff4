//===- NativePaths.h - Kernels that skip tracking ---------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H
#define GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H

#include "passes/link/DeviceLibrary.h"

#include "llvm/IR/ValueHandle.h"

namespace gputaint {

/// Until the process has a secret, a kernel runs a copy of its original code.
/// The device decides, so queued launches and graphs need no care.
class NativePaths {
public:
  /// Puts the copies aside, before the kernels are prepared for tracking.
  NativePaths(llvm::Module &M, const Target &T);
  /// Puts them back, after the prologues that only the tracked path needs.
  void restore(DeviceLibrary &Library);

private:
  struct Copy {
    llvm::Function *Kernel, *Holder;
    /// Both paths use one stack frame.
    llvm::SmallVector<std::pair<llvm::AllocaInst *, llvm::WeakVH>> Slots;
    /// Whether the threads of a block must take the same path.
    bool Together;
  };

  const Target &T;
  std::vector<Copy> Copies;
};

} // namespace gputaint

#endif
