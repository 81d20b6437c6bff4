//===- Recursion.cpp - Holds recursion to the program's stack limit -------===//
//
// A GPU's driver gives a kernel the stack that its compiler asks for, and that
// figure leaves out recursion. Recursion has to fit in the stack limit that the
// program sets. The emulator cannot know the size of a GPU's frames, so each
// recursive call is charged the least that its caller's frame can be. A kernel
// that overflows here therefore overflows on a GPU too.
//
//===----------------------------------------------------------------------===//

#include "emulator/ir/Emitter.h"
#include "emulator/jit/Retarget.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

constexpr uint64_t ReturnAddressBytes = 8;

int32_t leastFrame(const Function &F) {
  uint64_t Size = ReturnAddressBytes;
  for (const Instruction &I : instructions(F))
    if (const auto *Alloca = dyn_cast<AllocaInst>(&I))
      Size += Alloca->getAllocationSize(F.getDataLayout())
                  .value_or(TypeSize::getZero());
  return int32_t(std::min<uint64_t>(Size, LocalBytesPerThread));
}

/// Returns whether a back end may turn \p Call into a jump, which keeps no
/// frame.
bool mayBecomeJump(const CallInst &Call) {
  const Instruction *Next = Call.getNextNode();
  if (const auto *Branch = dyn_cast<BranchInst>(Next);
      Branch && Branch->isUnconditional())
    Next = &*Branch->getSuccessor(0)->getFirstNonPHIIt();
  return Call.isTailCall() && isa<ReturnInst>(Next);
}

void chargeCalls(Function &F, const SmallPtrSetImpl<Function *> &Cycle) {
  int32_t Frame = leastFrame(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Cycle.contains(Call->getCalledFunction()) ||
        mayBecomeJump(*Call))
      continue;
    Emitter E(Call);
    E.callBuiltin("charge_stack", E.getVoidTy(), E.getInt32(Frame));
    E.SetInsertPoint(Call->getNextNode());
    E.callBuiltin("charge_stack", E.getVoidTy(), E.getInt32(-Frame));
  }
}

} // namespace

void limitRecursion(Module &M) {
  CallGraph Calls(M);
  for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group) {
    if (!Group.hasCycle())
      continue;
    SmallPtrSet<Function *, 4> Cycle;
    for (const CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction())
        Cycle.insert(F);
    for (Function *F : Cycle)
      chargeCalls(*F, Cycle);
  }
}

} // namespace gputaint::emu
