//===- Additions.h - What several steps add to a function -------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PREPARE_ADDITIONS_H
#define GPUTAINT_PASSES_PREPARE_ADDITIONS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Makes \p B insert after the allocas of \p F, with the function's own line as
/// the debug location.
void startPrologue(llvm::IRBuilderBase &B, llvm::Function &F);

/// Adds a shared variable for \p Kernel, and names it after that and
/// \p Purpose.
llvm::GlobalVariable *addSharedVariable(llvm::Function &Kernel, llvm::Type *Ty,
                                        llvm::StringRef Purpose,
                                        const Target &T);

/// Tags \p I as added by tracking. Erasure skips tagged allocas, and wipes
/// shared memory before a tagged call at an exit.
void markAsInstrumentation(llvm::Instruction &I);
bool isInstrumentation(const llvm::Instruction &I);

} // namespace gputaint

#endif
