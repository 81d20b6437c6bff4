//===- Prepare.h - Brings device IR into a form that is handled -*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PREPARE_PREPARE_H
#define GPUTAINT_PASSES_PREPARE_PREPARE_H

#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// For tracking and erasure alike. Afterwards a thread leaves by its kernel's
/// `ret` wherever that can be arranged, all that a function may write on its
/// stack is an alloca that lives until it returns, and one variable names the
/// dynamic shared memory.
void prepareModule(llvm::Module &M, const Target &T, bool Tracking);

/// Promotes allocas, turns indirect calls into direct ones, fuses multiplies
/// and adds, and gives a phi to each value that leaves a control region.
void prepareForTracking(llvm::Module &M, const Target &T,
                        llvm::FunctionAnalysisManager &Analyses);

/// Returns a kernel's `ret`s, after giving each edge into a bare one its own.
/// Behind a merged epilogue, ptxas can make lanes that leave wait for lanes
/// that are themselves waiting at a barrier.
llvm::SmallVector<llvm::ReturnInst *> separateExits(llvm::Function &Kernel);

llvm::SmallVector<llvm::ReturnInst *> returnsOf(llvm::Function &F);

void closeControlRegions(llvm::Function &F);
void fuseMultiplyAdds(llvm::Function &F);

} // namespace gputaint

#endif
