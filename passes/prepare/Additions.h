//===- Additions.h - What several steps add to a function -------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PREPARE_ADDITIONS_H
#define GPUTAINT_PASSES_PREPARE_ADDITIONS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Places \p B after the allocas of \p F.
void startPrologue(llvm::IRBuilderBase &B, llvm::Function &F);

llvm::GlobalVariable *addSharedVariable(llvm::Function &Kernel, llvm::Type *Ty,
                                        llvm::StringRef Purpose,
                                        const Target &T);

/// Tags \p I as added by tracking. Erasure skips tagged allocas, and wipes
/// shared memory before a tagged call at an exit.
void markAsInstrumentation(llvm::Instruction &I);
bool isInstrumentation(const llvm::Instruction &I);

} // namespace gputaint

#endif
