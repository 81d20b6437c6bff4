//===- Lockstep.cpp - Whether a barrier may end a kernel ------------------===//

#include "passes/analysis/Lockstep.h"

#include "passes/analysis/ControlRegions.h"
#include "passes/analysis/Effects.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Whether threads get the same result from the same operands.
bool isRepeatable(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I)) {
    const auto *Parameter =
        dyn_cast<Argument>(getUnderlyingObject(Load->getPointerOperand()));
    return Parameter && Parameter->hasByValAttr();
  }
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    StringRef Name = spelling(*Call);
    return isa<MinMaxIntrinsic>(Call) || Name.contains("ctaid.") ||
           Name.contains(".ntid.");
  }
  return !isa<CallBase, AllocaInst>(I) && !I.mayReadOrWriteMemory();
}

/// The blocks that some threads of a block may run without the others.
SmallPtrSet<const BasicBlock *, 16> divergentBlocks(Function &Kernel) {
  ControlRegions Paths(Kernel);
  SmallPtrSet<const BasicBlock *, 16> Divergent;
  SmallPtrSet<const Value *, 32> Varies;
  SmallVector<const Instruction *> Work;
  auto Add = [&](const Instruction &I) {
    if (Varies.insert(&I).second)
      Work.push_back(&I);
  };
  for (const Instruction &I : instructions(Kernel))
    if (!isRepeatable(I))
      Add(I);
  while (!Work.empty()) {
    const Instruction *I = Work.pop_back_val();
    for (const User *By : I->users())
      Add(*cast<Instruction>(By));
    ControlRegions::Join End =
        I->isTerminator() ? Paths.joinOf(*I->getParent()) : nullptr;
    if (!End || !Varies.insert(End).second)
      continue;
    for (const BasicBlock *BB : Paths.regions().find(End)->second)
      if (Divergent.insert(BB).second)
        for_each(*BB, Add);
    if (const auto *Join = dyn_cast<BasicBlock>(End))
      for_each(Join->phis(), Add);
  }
  return Divergent;
}

bool isPlainBarrier(const Instruction &I) {
  StringRef Name = spelling(cast<CallBase>(I));
  return Name.starts_with("llvm.nvvm.barrier.cta.") && Name.ends_with(".all");
}

} // namespace

bool isBarrier(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && !spelling(*Call).contains("bar.warp") &&
         !spelling(*Call).contains("membar") &&
         (spelling(*Call).contains("barrier") ||
          spelling(*Call).contains("bar."));
}

bool mayWait(const Instruction &I, const Target &T) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->isConvergent())
    return false;
  Effect::KindTy Kind = effectOf(I, T).Kind;
  // Clang calls all assembly convergent.
  if (Call->isInlineAsm())
    return Kind == Effect::Unknown || isBarrier(I) ||
           spelling(*Call).contains(".sync");
  return isa<IntrinsicInst>(I) || Kind == Effect::Unknown;
}

bool canLeaveTogether(Function &Kernel, const Footprint &Reach,
                      const Target &T) {
  SmallPtrSet<const BasicBlock *, 16> Divergent = divergentBlocks(Kernel);
  return all_of(Reach.Functions, [&](const Function *F) {
    return none_of(instructions(F), [&](const Instruction &I) {
      return (F != &Kernel || Divergent.contains(I.getParent())) &&
             mayWait(I, T);
    });
  });
}

bool canEndWithBarrier(Function &Kernel, const Footprint &Reach) {
  if (Reach.CallsOut)
    return false;
  SmallPtrSet<const BasicBlock *, 16> Divergent = divergentBlocks(Kernel);
  return all_of(Reach.Functions, [&](const Function *F) {
    return all_of(instructions(F), [&](const Instruction &I) {
      return !isBarrier(I) || (F == &Kernel && isPlainBarrier(I) &&
                               !Divergent.contains(I.getParent()));
    });
  });
}

} // namespace gputaint
