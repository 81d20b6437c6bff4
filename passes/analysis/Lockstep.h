//===- Lockstep.h - Whether a barrier may end a kernel ----------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H
#define GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H

#include "passes/analysis/Footprint.h"

namespace gputaint {

/// Whether all threads of an NVIDIA block pass each of the kernel's barriers
/// together. One more barrier there cannot then pair with another.
bool canEndWithBarrier(llvm::Function &Kernel, const Footprint &Reach);

/// Whether no thread ever waits for one that has left the kernel, so that those
/// which leave early may wait for the others.
bool canLeaveTogether(llvm::Function &Kernel, const Footprint &Reach,
                      const Target &T);

/// Whether \p I may wait for other threads of its block.
bool isBarrier(const llvm::Instruction &I);

/// Whether \p I itself, not a function that it calls, may wait for other lanes.
bool mayWait(const llvm::Instruction &I, const Target &T);

} // namespace gputaint

#endif
