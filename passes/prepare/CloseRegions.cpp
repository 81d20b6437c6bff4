//===- CloseRegions.cpp - A phi for each value that leaves a region -------===//
//
// After `while (a[n] < 100) ++n;`, n depends on the secret although no phi
// chooses it. So each value that leaves a branch's region gets a phi where the
// paths rejoin, as LLVM's LCSSA form does for loops. Control taint then needs
// to reach phis only.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/ControlRegions.h"
#include "passes/prepare/Prepare.h"

#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Makes the uses of \p I that come after \p Join go through a new phi there.
void closeValue(Instruction &I, BasicBlock &Join) {
  SmallVector<Use *> Later;
  for (Use &U : I.uses()) {
    auto *User = cast<Instruction>(U.getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    if ((Phi ? Phi->getIncomingBlock(U) : User->getParent()) != I.getParent())
      Later.push_back(&U);
  }
  if (Later.empty())
    return;

  PHINode *Closing = PHINode::Create(I.getType(), 2, I.getName(), Join.begin());
  SSAUpdater Updater;
  Updater.Initialize(I.getType(), I.getName());
  Updater.AddAvailableValue(I.getParent(), &I);
  Updater.AddAvailableValue(&Join, Closing);
  for (Use *U : Later)
    Updater.RewriteUseAfterInsertions(*U);
  if (Closing->use_empty()) {
    Closing->eraseFromParent();
    return;
  }
  for (BasicBlock *From : predecessors(&Join))
    Closing->addIncoming(Updater.GetValueAtEndOfBlock(From), From);
}

/// Gives each check, such as an `assert`, a join of its own. If it shared one
/// with another branch, its condition would taint all that the other branch
/// chooses. Returns whether anything has changed.
bool separateChecks(const ControlRegions &Control) {
  bool Changed = false;
  for (auto [Check, Passed] : Control.checks())
    if (!Passed->getUniquePredecessor()) {
      SplitBlockPredecessors(Passed, Check, ".checked");
      Changed = true;
    }
  return Changed;
}

} // namespace

void closeControlRegions(Function &F, const Target &T) {
  ControlRegions Control(F, &T);
  if (separateChecks(Control))
    Control = ControlRegions(F, &T);
  DominatorTree Dominators(F);
  // Smaller regions come first, so that the phis which are added for an inner
  // region are closed in their turn by the region around it.
  auto Regions = to_vector(make_pointer_range(Control.regions()));
  sort(Regions, [](const auto *A, const auto *B) {
    return std::pair(A->second.size(), A) < std::pair(B->second.size(), B);
  });
  for (const auto *Region : Regions)
    if (auto *Join = dyn_cast<BasicBlock>(Region->first))
      for (BasicBlock *BB : Region->second)
        if (Dominators.dominates(BB, Join))
          for (Instruction *I : to_vector(make_pointer_range(*BB)))
            closeValue(*I, *Join);
}

} // namespace gputaint
