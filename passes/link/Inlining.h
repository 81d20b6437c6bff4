//===- Inlining.h - Inlines the device runtime ------------------*- C++ -*-===//
//
// The back ends' time grows with the number of branches, and an access to
// global memory has several. So a function has only so many of them inline,
// from its deepest loops outwards. Each of the others calls a copy of the
// runtime's function that is specialised for its constants.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_LINK_INLINING_H
#define GPUTAINT_PASSES_LINK_INLINING_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Which of the accesses that may be outlined are not.
enum class Inlining : uint8_t { Auto, All, None };

void allowOutlining(llvm::CallBase &Access);

/// Inlines the calls from \p Program to \p Runtime and cleans up, since no
/// optimisation follows. It leaves the functions of -O0 alone.
void inlineRuntime(llvm::ArrayRef<llvm::Function *> Program,
                   const llvm::SmallPtrSetImpl<llvm::Function *> &Runtime,
                   Inlining Accesses, llvm::FunctionAnalysisManager &Analyses);

} // namespace gputaint

#endif
