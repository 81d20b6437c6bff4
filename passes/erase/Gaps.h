//===- Gaps.h - What keeps a kernel from being erased in full ---*- C++ -*-===//
//
// A gap is an instruction that defeats one of the wipes, such as a recursive
// call, which makes a stack of unknown size. The user is told of each at
// compile time, so that no kernel seems erased when it is not.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ERASE_GAPS_H
#define GPUTAINT_PASSES_ERASE_GAPS_H

#include "passes/analysis/Footprint.h"

namespace gputaint {

struct Gap {
  const llvm::Instruction *Where;
  llvm::StringRef Cause;
  /// Whether a thread can exit here without running the epilogue. Its block
  /// could then never tell that all its threads have left.
  bool SkipsEpilogue = false;
};

/// Returns the gaps of a kernel, with only the first place for each cause. Some
/// causes count only \p WithSleds, when the patch step is to wipe registers and
/// stack.
llvm::SmallVector<Gap> findGaps(const Footprint &KernelFootprint,
                                const Target &T, bool WithSleds);

} // namespace gputaint

#endif
