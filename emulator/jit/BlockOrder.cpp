//===- BlockOrder.cpp - The order in which a warp runs blocks -------------===//

#include "emulator/jit/BlockOrder.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Returns the blocks of \p F in reverse post-order. The search first takes the
/// successor that lies last in the function, so that it also ends up last in
/// the result. LLVM's own traversal follows the order of the operands instead.
SmallVector<BasicBlock *> reversePostOrder(Function &F) {
  DenseMap<BasicBlock *, size_t> Position;
  for (auto [Index, BB] : enumerate(F))
    Position[&BB] = Index;
  SmallVector<BasicBlock *> Finished;
  SmallPtrSet<BasicBlock *, 32> Seen{&F.getEntryBlock()};
  for (SmallVector<BasicBlock *> Path{&F.getEntryBlock()}; !Path.empty();) {
    BasicBlock *Next = nullptr;
    for (BasicBlock *To : successors(Path.back()))
      if (!Seen.contains(To) && (!Next || Position.at(To) > Position.at(Next)))
        Next = To;
    if (Next)
      Seen.insert(Path.emplace_back(Next));
    else
      Finished.push_back(Path.pop_back_val());
  }
  return to_vector(reverse(Finished));
}

/// Appends \p Blocks, which make up the cycle \p Parent, to \p Out, and keeps
/// the blocks of each inner cycle together. Reverse post-order alone can put a
/// loop's exit before its body, and lanes that have left the loop would then
/// not wait for the others.
void appendInOrder(ArrayRef<BasicBlock *> Blocks, const Cycle *Parent,
                   const CycleInfo &Cycles,
                   SmallVectorImpl<BasicBlock *> &Out) {
  SmallPtrSet<const Cycle *, 8> Done;
  for (BasicBlock *BB : Blocks) {
    const Cycle *Inner = Cycles.getCycle(BB);
    if (Inner == Parent) {
      Out.push_back(BB);
      continue;
    }
    while (Inner->getParentCycle() != Parent)
      Inner = Inner->getParentCycle();
    if (Done.insert(Inner).second)
      appendInOrder(
          to_vector(make_filter_range(
              Blocks, [&](BasicBlock *B) { return Inner->contains(B); })),
          Inner, Cycles, Out);
  }
}

} // namespace

SmallVector<BasicBlock *> blocksInOrder(Function &F, const CycleInfo &Cycles) {
  SmallVector<BasicBlock *> Blocks;
  appendInOrder(reversePostOrder(F), nullptr, Cycles, Blocks);
  return Blocks;
}

} // namespace gputaint::emu
