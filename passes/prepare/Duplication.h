//===- Duplication.h - Keeps code from being copied into branches -*- C++
//-*-===//
//
// Given `if (secret) A; store; if (secret) B;`, the optimiser may copy the
// store into both arms of the first branch, and so save the second. The store
// would then be under the secret condition. No rule can safely tell such copies
// from stores that the source has in both arms, so in a module that will be
// tracked, these rewrites are held back until the shadow code is in place.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PREPARE_DUPLICATION_H
#define GPUTAINT_PASSES_PREPARE_DUPLICATION_H

#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"

namespace gputaint {

/// Lets the pass manager's passes heed the two functions below.
void registerDuplicationControl(llvm::PassInstrumentationCallbacks &Callbacks);

void holdBackDuplication(llvm::Module &M);
void allowDuplication(llvm::Module &M);

} // namespace gputaint

#endif
