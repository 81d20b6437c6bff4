//===- Effects.h - Classifies every instruction -----------------*- C++ -*-===//
//
// Taint is kept for each byte of a value as it lies in memory. A lane that is
// not a whole number of bytes, such as a truth value, is rounded up.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_EFFECTS_H
#define GPUTAINT_PASSES_ANALYSIS_EFFECTS_H

#include "passes/target/Target.h"

namespace gputaint {

Effect effectOf(const llvm::Instruction &I, const Target &T);

/// How many bytes of taint a value of this type has.
unsigned taintBytes(llvm::Type *Ty, const llvm::DataLayout &DL);
/// A scalar or an aggregate is one lane.
unsigned laneCount(llvm::Type *Ty);

/// The operands that carry data: no callee, block or metadata.
llvm::SmallVector<llvm::Value *> dataOperands(const llvm::Instruction &I);

/// Whether a function's body can be given extra parameters and tracked.
bool isTrackable(const llvm::Function &F);

} // namespace gputaint

#endif
