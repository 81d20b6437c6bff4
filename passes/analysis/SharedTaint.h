//===- SharedTaint.h - What tracking can tell erasure -----------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_SHAREDTAINT_H
#define GPUTAINT_PASSES_ANALYSIS_SHAREDTAINT_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace gputaint {

/// The shadow of a shared variable, and how many bytes it covers at run time.
/// With no shadow, no secret can reach the variable.
struct SharedShadow {
  llvm::Value *Words = nullptr, *Extent = nullptr;
};

/// By kernel and variable. What is missing may hold anything.
using SharedTaint =
    llvm::DenseMap<std::pair<const llvm::Function *, const llvm::Value *>,
                   SharedShadow>;

} // namespace gputaint

#endif
