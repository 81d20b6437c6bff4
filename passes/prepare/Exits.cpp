//===- Exits.cpp - Where the threads of a kernel leave --------------------===//
//
// Tracking and erasure put an epilogue before each `ret` of a kernel. One
// shared exit makes the least code. But ptxas may make the lanes of a warp meet
// before a shared epilogue, and if some of them are waiting at a barrier for
// the others to exit, the kernel hangs. So exits are merged only where no wait
// can be affected. ptxas does not promise where lanes meet, so this does not
// depend on its version.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Lockstep.h"
#include "passes/prepare/Prepare.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

constexpr StringLiteral OneExitAttribute = "gputaint-one-exit";

void mergeExits(ArrayRef<ReturnInst *> Returns) {
  if (Returns.size() < 2)
    return;
  Function &Kernel = *Returns.front()->getFunction();
  BasicBlock *Exit = BasicBlock::Create(Kernel.getContext(), "exit", &Kernel);
  Returns.front()->clone()->insertInto(Exit, Exit->end());
  for (ReturnInst *Return : Returns)
    ReplaceInstWithInst(Return, BranchInst::Create(Exit));
}

/// Gives each edge into a block that only returns a `ret` of its own.
void splitExits(Function &Kernel) {
  SmallVector<BasicBlock *> Work;
  for (ReturnInst *Return : returnsOf(Kernel))
    Work.push_back(Return->getParent());
  while (!Work.empty()) {
    BasicBlock *Exit = Work.pop_back_val();
    DeleteDeadPHIs(Exit);
    if (Exit->size() != 1 || Exit->isEntryBlock())
      continue;
    for (BasicBlock *From :
         SmallSetVector<BasicBlock *, 8>(pred_begin(Exit), pred_end(Exit))) {
      Instruction *Return = Exit->getTerminator()->clone();
      if (From->getSingleSuccessor()) {
        ReplaceInstWithInst(From->getTerminator(), Return);
        Work.push_back(From);
        continue;
      }
      BasicBlock *NewExit =
          BasicBlock::Create(Kernel.getContext(), "exit", &Kernel);
      Return->insertInto(NewExit, NewExit->end());
      From->getTerminator()->replaceSuccessorWith(Exit, NewExit);
    }
    Exit->eraseFromParent();
  }
}

/// Merges the exits within each tail of \p Kernel. A tail is all the blocks
/// that one block dominates, provided that no lane waits for another after that
/// block. Only branches within the tail can rejoin at its merged exit, so no
/// waiting lane is held up by it.
void mergeExitsOfTails(Function &Kernel, const Target &T) {
  SmallPtrSet<const BasicBlock *, 16> WaitFollows;
  SmallVector<const BasicBlock *> Work;
  for (const BasicBlock &BB : Kernel)
    if (any_of(BB, [&](const Instruction &I) {
          // A convergent function of the module may contain a wait.
          const auto *Call = dyn_cast<CallBase>(&I);
          const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
          return any(traitsOf(I, T) & Trait::AnyWait) ||
                 (Callee && !Callee->isDeclaration() && Call->isConvergent());
        }))
      Work.push_back(&BB);
  while (!Work.empty())
    for (const BasicBlock *From : predecessors(Work.pop_back_val()))
      if (WaitFollows.insert(From).second)
        Work.push_back(From);

  DominatorTree Tree(Kernel);
  MapVector<DomTreeNode *, SmallVector<ReturnInst *>> Tails;
  for (ReturnInst *Return : returnsOf(Kernel)) {
    DomTreeNode *Top = Tree.getNode(Return->getParent());
    while (Top && Top->getIDom() &&
           !WaitFollows.contains(Top->getIDom()->getBlock()))
      Top = Top->getIDom();
    if (Top)
      Tails[Top].push_back(Return);
  }
  for (const auto &[Top, Returns] : Tails)
    mergeExits(Returns);
}

} // namespace

SmallVector<ReturnInst *> returnsOf(Function &F) {
  SmallVector<ReturnInst *> Returns;
  for (BasicBlock &BB : F)
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      Returns.push_back(Return);
  return Returns;
}

void classifyExits(Function &Kernel, const Target &T) {
  if (T.needsPatchStep() && canLeaveTogether(Kernel, {Kernel, T}, T))
    Kernel.addFnAttr(OneExitAttribute);
}

bool leavesTogether(const Function &Kernel) {
  return Kernel.hasFnAttribute(OneExitAttribute);
}

SmallVector<ReturnInst *> arrangeExits(Function &Kernel, const Target &T) {
  if (leavesTogether(Kernel)) {
    mergeExits(returnsOf(Kernel));
  } else if (T.needsPatchStep()) {
    splitExits(Kernel);
    mergeExitsOfTails(Kernel, T);
  }
  return returnsOf(Kernel);
}

} // namespace gputaint
