//===- BlockOrder.h - The order in which a warp runs blocks -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_BLOCKORDER_H
#define GPUTAINT_EMULATOR_JIT_BLOCKORDER_H

#include "llvm/IR/CycleInfo.h"

namespace gputaint::emu {

/// Returns the reachable basic blocks of \p F in the order in which a diverged
/// warp runs them. A basic block comes after all its predecessors, apart from
/// those that loop back to it, and a whole loop comes before its exits. The two
/// sides of a branch keep their order in the function, which is usually that of
/// the source.
llvm::SmallVector<llvm::BasicBlock *>
blocksInOrder(llvm::Function &F, const llvm::CycleInfo &Cycles);

} // namespace gputaint::emu

#endif
