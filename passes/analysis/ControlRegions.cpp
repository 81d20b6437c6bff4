//===- ControlRegions.cpp - Where each branch's paths rejoin --------------===//

#include "passes/analysis/ControlRegions.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

namespace {

using BlockSet = SmallPtrSet<const BasicBlock *, 8>;

BlockSet doomedBlocks(const Function &F, unsigned Depth);

bool alwaysAborts(const Function &F, unsigned Depth) {
  constexpr unsigned MaxDepth = 4;
  return Depth < MaxDepth &&
         doomedBlocks(F, Depth).contains(&F.getEntryBlock());
}

/// A callee that never returns may be doing the kernel's work for ever.
bool endsInTrap(const BasicBlock &BB, unsigned Depth) {
  if (!isa<UnreachableInst>(BB.getTerminator()))
    return false;
  const auto *Call =
      dyn_cast_or_null<CallInst>(BB.getTerminator()->getPrevNode());
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return !Callee || Callee->isDeclaration() || alwaysAborts(*Callee, Depth + 1);
}

/// The blocks from which every path ends in a trap.
BlockSet doomedBlocks(const Function &F, unsigned Depth) {
  BlockSet Doomed;
  SmallVector<const BasicBlock *> Work;
  for (const BasicBlock &BB : F)
    if (endsInTrap(BB, Depth))
      Work.push_back(&BB);
  Doomed.insert_range(Work);
  auto IsDoomed = [&](const BasicBlock *BB) { return Doomed.contains(BB); };
  while (!Work.empty())
    for (const BasicBlock *Before : predecessors(Work.pop_back_val()))
      if (all_of(successors(Before), IsDoomed) && Doomed.insert(Before).second)
        Work.push_back(Before);
  return Doomed;
}

} // namespace

bool alwaysAborts(const Function &F) {
  return !F.isDeclaration() && alwaysAborts(F, 0);
}

ControlRegions::ControlRegions(Function &F) {
  // Post-dominators come from a copy of the graph without the doomed paths.
  BlockSet Doomed = doomedBlocks(F, 0);
  IRBuilder<> B(F.getContext());
  Module Scratch("", F.getContext());
  Function *Skeleton = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                        Function::InternalLinkage, "", Scratch);
  DenseMap<const BasicBlock *, BasicBlock *> Copies, Originals;
  for (BasicBlock &BB : F) {
    Copies[&BB] = BasicBlock::Create(F.getContext(), "", Skeleton);
    Originals[Copies[&BB]] = &BB;
  }
  SmallVector<BasicBlock *> Branches;
  for (BasicBlock &BB : F) {
    SmallSetVector<BasicBlock *, 4> Next;
    for (BasicBlock *Successor : successors(&BB))
      if (!Doomed.contains(Successor))
        Next.insert(Copies[Successor]);
    B.SetInsertPoint(Copies[&BB]);
    if (Next.empty()) {
      B.CreateRetVoid();
      continue;
    }
    SwitchInst *Edges = B.CreateSwitch(B.getInt32(0), Next.front());
    for (auto [Index, Successor] : enumerate(drop_begin(Next)))
      Edges->addCase(B.getInt32(Index), Successor);
    if (Next.size() > 1)
      Branches.push_back(&BB);
  }

  PostDominatorTree Tree(*Skeleton);
  for (BasicBlock *Branch : Branches) {
    BasicBlock *End = Tree.getNode(Copies[Branch])->getIDom()->getBlock();
    addRegion(*Branch, End ? Join(Originals[End]) : &F);
  }
}

void ControlRegions::addRegion(BasicBlock &Branch, Join End) {
  Joins[&Branch] = End;
  Blocks &Region = Regions[End];
  for (SmallVector Work{&Branch}; !Work.empty();)
    for (BasicBlock *Next : successors(Work.pop_back_val()))
      if (Next != End && Region.insert(Next)) {
        Open[Next].push_back(End);
        Work.push_back(Next);
      }
}

ArrayRef<ControlRegions::Join>
ControlRegions::openAt(const BasicBlock &BB) const {
  auto Found = Open.find(&BB);
  return Found == Open.end() ? ArrayRef<Join>() : Found->second;
}

bool ControlRegions::isChosen(const PHINode &Phi) const {
  Join Here = const_cast<BasicBlock *>(Phi.getParent());
  auto InRegion = [&](const BasicBlock *BB) {
    return is_contained(openAt(*BB), Here);
  };
  const Value *Only = nullptr;
  for (const Use &Incoming : Phi.incoming_values()) {
    const BasicBlock *From = Phi.getIncomingBlock(Incoming);
    if (!InRegion(From) && joinOf(*From) != Here)
      continue;
    const auto *Defined = dyn_cast<Instruction>(Incoming.get());
    if ((Only && Only != Incoming) ||
        (Defined && InRegion(Defined->getParent())))
      return true;
    Only = Incoming;
  }
  return false;
}

} // namespace gputaint
