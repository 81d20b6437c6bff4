//===- Gaps.h - What keeps a kernel from being erased in full ---*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ERASE_GAPS_H
#define GPUTAINT_PASSES_ERASE_GAPS_H

#include "passes/analysis/Footprint.h"

namespace gputaint {

struct Gap {
  const llvm::Instruction *Where;
  llvm::StringRef Cause;
  /// A thread that leaves this way is never counted out of its block.
  bool SkipsEpilogue = false;
};

/// The first place with each cause. Some matter only \p WithSleds.
llvm::SmallVector<Gap> findGaps(const Footprint &Reach, const Target &T,
                                bool WithSleds);

} // namespace gputaint

#endif
