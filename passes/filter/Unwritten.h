//===- Unwritten.h - Local arrays that are filled before use ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_FILTER_UNWRITTEN_H
#define GPUTAINT_PASSES_FILTER_UNWRITTEN_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

namespace gputaint {

/// Whether every byte of \p Array is sure to be written before anything reads
/// it. If not, the array may show what an earlier kernel left in local memory.
bool isFilledBeforeUse(const llvm::AllocaInst &Array,
                       const llvm::DominatorTree &Dominators);

} // namespace gputaint

#endif
