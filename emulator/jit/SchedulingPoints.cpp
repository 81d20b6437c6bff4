//===- SchedulingPoints.cpp - Where a thread lets others run --------------===//

#include "emulator/jit/Emitter.h"
#include "emulator/jit/Retarget.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Whether another thread could see the effect of \p I, or change its result.
bool accessesSharedState(const Instruction &I) {
  if (I.hasMetadata(NativeAccess))
    return false;
  if (const Value *Pointer = getLoadStorePointerOperand(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Pointer));
  return isa<AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I);
}

bool isReconvergence(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == "emu.reconverge";
}

/// Lanes that reach `activemask` through different calls are not converged, so
/// each call needs a place of its own. At -O0 nothing has inlined them yet.
void inlineReconvergence(Module &M) {
  constexpr unsigned MaxDepth = 12;
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    SmallVector<CallInst *> Calls;
    for (Function &F : M)
      if (F.hasLocalLinkage() && any_of(instructions(F), isReconvergence))
        for (User *U : F.users())
          if (auto *Call = dyn_cast<CallInst>(U);
              Call && Call->getCalledFunction() == &F &&
              Call->getFunction() != &F)
            Calls.push_back(Call);
    if (Calls.empty())
      return;
    for (CallInst *Call : Calls) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
  }
}

bool isLockstep(const Instruction &I) {
  return isReconvergence(I) && !cast<Constant>(I.getOperand(1))->isNullValue();
}

/// Lanes in lockstep finish an iteration together. Otherwise one that skips the
/// end of a loop's body would be at an earlier place, and run ahead.
void reconvergeAtLatches(Function &F) {
  CycleInfo Cycles;
  Cycles.compute(F);
  MapVector<BasicBlock *, SmallSetVector<BasicBlock *, 2>> Latches;
  for (BasicBlock &BB : F)
    if (any_of(BB, isLockstep))
      for (const Cycle *C = Cycles.getCycle(&BB); C; C = C->getParentCycle())
        Latches[C->getHeader()].insert_range(make_filter_range(
            predecessors(C->getHeader()),
            [&](BasicBlock *From) { return C->contains(From); }));
  for (auto &[Header, From] : Latches)
    Emitter(
        SplitBlockPredecessors(Header, From.getArrayRef(), "")->getTerminator())
        .reconverge(true);
}

/// Reverse post-order can put a loop's exit before its body. Lanes that have
/// left the loop would then not wait for the others.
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

void addSchedulingPoints(Module &M, bool Random) {
  inlineReconvergence(M);
  uint32_t Place = 0;
  // Callees are numbered first, so that their lanes catch up with the kernel's.
  SmallVector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclaration())
      Functions.insert(
          F.hasLocalLinkage() ? Functions.begin() : Functions.end(), &F);
  for (Function *F : Functions) {
    reconvergeAtLatches(*F);
    CycleInfo Cycles;
    Cycles.compute(*F);
    SmallVector<BasicBlock *> Blocks;
    appendInOrder(to_vector(ReversePostOrderTraversal<Function *>(F)), nullptr,
                  Cycles, Blocks);
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB) {
        Emitter E(&I);
        if (isReconvergence(I))
          I.setOperand(0, E.getInt32(Place++));
        if (!accessesSharedState(I))
          continue;
        if (I.isVolatile())
          E.reconverge(false)->setOperand(0, E.getInt32(Place++));
        else if (I.isAtomic() && (F->hasLocalLinkage() || Cycles.getCycle(BB)))
          E.service("poll", E.getVoidTy());
        if (Random)
          E.service("switch", E.getVoidTy());
      }
  }
}

} // namespace gputaint::emu
