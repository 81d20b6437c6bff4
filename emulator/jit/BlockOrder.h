//===- BlockOrder.h - The order in which a warp runs blocks -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_BLOCKORDER_H
#define GPUTAINT_EMULATOR_JIT_BLOCKORDER_H

#include "llvm/IR/CycleInfo.h"

namespace gputaint::emu {

/// Returns the reachable blocks of \p F in the order in which a diverged warp
/// runs them. A block follows all that lead to it, other than through a loop's
/// header, and a loop is finished before its exits. The sides of a branch keep
/// their order in the function, which is usually that of the source.
llvm::SmallVector<llvm::BasicBlock *>
blocksInOrder(llvm::Function &F, const llvm::CycleInfo &Cycles);

} // namespace gputaint::emu

#endif
