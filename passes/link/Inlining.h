//===- Inlining.h - Inlines the device runtime ------------------*- C++ -*-===//
//
// Tracked code makes no calls of its own, since a call would cost every kernel
// registers. Only the functions for rare features, such as printf, stay out of
// line. No optimisation follows this step, so it also cleans up.
//
// Most arguments of the runtime's functions are constants that select a case.
// Each distinct case is simplified once, in a copy, and that copy is what is
// inlined.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_LINK_INLINING_H
#define GPUTAINT_PASSES_LINK_INLINING_H

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Inlines the calls from \p Program to \p Runtime, and deletes those functions
/// of the latter that are then unused. It leaves the functions of -O0 alone.
void inlineRuntime(llvm::ArrayRef<llvm::Function *> Program,
                   llvm::ArrayRef<llvm::Function *> Runtime,
                   llvm::FunctionAnalysisManager &Analyses);

} // namespace gputaint

#endif
