//===- Lockstep.cpp - Whether threads may wait at the end -----------------===//

#include "passes/analysis/Lockstep.h"

#include "passes/analysis/ControlRegions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Whether \p I gives all threads of a block the same result from the same
/// operands.
bool isRepeatable(const Instruction &I, const Target &T) {
  if (const auto *Load = dyn_cast<LoadInst>(&I)) {
    const auto *Parameter =
        dyn_cast<Argument>(getUnderlyingObject(Load->getPointerOperand()));
    return Parameter && Parameter->hasByValAttr();
  }
  if (isa<IntrinsicInst>(I))
    return isa<MinMaxIntrinsic>(I) || any(traitsOf(I, T) & Trait::SameInBlock);
  return !isa<CallBase, AllocaInst>(I) && !I.mayReadOrWriteMemory();
}

/// Returns the basic blocks that some threads of a thread block may run without
/// the others.
SmallPtrSet<const BasicBlock *, 16> divergentBlocks(Function &Kernel,
                                                    const Target &T) {
  // A trap ends every thread, so none is left waiting for one that traps.
  ControlRegions Paths(Kernel, nullptr);
  SmallPtrSet<const BasicBlock *, 16> Divergent;
  SmallPtrSet<const Value *, 32> Varies;
  SmallVector<const Instruction *> Work;
  auto Add = [&](const Instruction &I) {
    if (Varies.insert(&I).second)
      Work.push_back(&I);
  };
  for (const Instruction &I : instructions(Kernel))
    if (!isRepeatable(I, T))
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

} // namespace

bool canLeaveTogether(Function &Kernel, const Footprint &KernelFootprint,
                      const Target &T) {
  if (!KernelFootprint.has(Trait::AnyWait))
    return true;
  // The control flow does not show which threads take part in a barrier for a
  // group, so nothing can be proved about it.
  if (KernelFootprint.has(Trait::WaitsForGroup))
    return false;
  SmallPtrSet<const BasicBlock *, 16> Divergent = divergentBlocks(Kernel, T);
  return all_of(KernelFootprint.Functions, [&](const Function *F) {
    return none_of(instructions(F), [&](const Instruction &I) {
      return (F != &Kernel || Divergent.contains(I.getParent())) &&
             any(traitsOf(I, T) & Trait::AnyWait);
    });
  });
}

} // namespace gputaint
