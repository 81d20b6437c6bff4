//===- Duplication.h - Keeps code out of branches' arms ---------*- C++ -*-===//
//
// Given `if (secret) A; store; if (secret) B;`, the optimiser may copy the
// store into both arms of the first branch, and so save the second. The store
// would then be under the secret condition, and be tainted. No rule can safely
// tell such copies from stores that the source has in both arms. So in a module
// that will be tracked, these rewrites are held back.
//
// LLVM 22 has no attribute that turns them off for one module. So callbacks of
// the pass manager skip some passes by their names, and set a command-line
// option while others run. That can go if LLVM gains such an attribute.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PREPARE_DUPLICATION_H
#define GPUTAINT_PASSES_PREPARE_DUPLICATION_H

#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"

namespace gputaint {

/// Registers the callbacks that skip or limit the copying passes. They act only
/// on a module between the two calls below.
void registerDuplicationControl(llvm::PassInstrumentationCallbacks &Callbacks);

void holdBackDuplication(llvm::Module &M);
void allowDuplication(llvm::Module &M);

} // namespace gputaint

#endif
