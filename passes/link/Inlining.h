//===- Inlining.h - Inlines the device runtime ------------------*- C++ -*-===//
//
// Calls to the device runtime are inlined, since a real call would cost every
// kernel registers. Only the functions for rare features, such as printf, stay
// out of line. None of LLVM's optimisations follow this step, so it also cleans
// up.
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

/// Inlines the calls that the functions in \p Program make to those in
/// \p Runtime, and deletes the runtime's functions that are then unused. The
/// `optnone` functions of -O0 keep their calls.
void inlineRuntime(llvm::ArrayRef<llvm::Function *> Program,
                   llvm::ArrayRef<llvm::Function *> Runtime,
                   llvm::FunctionAnalysisManager &Analyses);

} // namespace gputaint

#endif
