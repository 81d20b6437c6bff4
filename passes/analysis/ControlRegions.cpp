//===- ControlRegions.cpp - Where each branch's paths rejoin --------------===//

#include "passes/analysis/ControlRegions.h"

#include "passes/analysis/Effects.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Calls are followed to this depth, which also ends recursion.
constexpr unsigned MaxDepth = 4;

/// Whether \p I may leave a trace outside its thread, other than by trapping.
bool isVisible(const Instruction &I, const Target &T, unsigned Depth = 0) {
  Effect E = effectOf(I, T);
  if (E.writes())
    return !isa<AllocaInst>(getUnderlyingObject(I.getOperand(E.Pointer)));
  if (E.Kind == Effect::Image)
    return !E.Moved.empty();
  if (E.Kind == Effect::Call)
    return Depth == MaxDepth ||
           any_of(instructions(cast<CallBase>(I).getCalledFunction()),
                  [&](const Instruction &Inner) {
                    return isVisible(Inner, T, Depth + 1);
                  });
  return is_contained({Effect::Print, Effect::PrintValues, Effect::PrintString,
                       Effect::Unknown},
                      E.Kind);
}

/// Finds the paths of a function that end in a trap.
class TrapPaths {
public:
  /// If \p T is null, the instructions on the paths are not examined, and
  /// actsFirst() is always false.
  TrapPaths(const Function &F, const Target *T, unsigned Depth = 0)
      : T(T), Depth(Depth) {
    // This order visits each block, or each loop as a whole, after all the
    // blocks that it leads to.
    for (auto Group = scc_begin(&F); !Group.isAtEnd(); ++Group)
      add(*Group, Group.hasCycle());
  }

  /// Whether every path from \p BB ends in a trap.
  bool isDoomed(const BasicBlock *BB) const { return Doomed.contains(BB); }
  /// Whether every path from \p BB ends in a trap, but some path does something
  /// visible before that.
  bool actsFirst(const BasicBlock *BB) const { return Acting.contains(BB); }

private:
  /// Whether \p BB itself ends in a trap. A call that never returns counts only
  /// if its callee always traps, since the callee could also be doing the
  /// kernel's work in an endless loop.
  bool endsInTrap(const BasicBlock &BB) const {
    if (!isa<UnreachableInst>(BB.getTerminator()))
      return false;
    const auto *Call =
        dyn_cast_or_null<CallInst>(BB.getTerminator()->getPrevNode());
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    return !Callee || Callee->isDeclaration() ||
           (Depth + 1 < MaxDepth &&
            TrapPaths(*Callee, T, Depth + 1).isDoomed(&Callee->front()));
  }

  void add(ArrayRef<const BasicBlock *> Group, bool IsLoop) {
    SmallPtrSet<const BasicBlock *, 8> Inside(from_range, Group);
    bool HasExit = false, ActsLater = false;
    for (const BasicBlock *BB : Group)
      for (const BasicBlock *Next : successors(BB)) {
        if (Inside.contains(Next))
          continue;
        if (!isDoomed(Next))
          return;
        HasExit = true;
        ActsLater |= actsFirst(Next);
      }
    if (!HasExit && !endsInTrap(*Group.front()))
      return;
    bool Acts = T && any_of(Group, [&](const BasicBlock *BB) {
                  return any_of(*BB, [&](const Instruction &I) {
                    return isVisible(I, *T);
                  });
                });
    // A loop whose only exits trap may be doing the kernel's work for ever, so
    // it counts as a path to a trap only if nothing in it can be seen. HIP's
    // printf has such an invisible loop, which measures a string.
    if (IsLoop && (!T || Acts))
      return;
    Doomed.insert_range(Group);
    if (Acts || ActsLater)
      Acting.insert_range(Group);
  }

  const Target *T;
  unsigned Depth;
  SmallPtrSet<const BasicBlock *, 8> Doomed, Acting;
};

} // namespace

bool alwaysAborts(const Function &F) {
  return !F.isDeclaration() && TrapPaths(F, nullptr).isDoomed(&F.front());
}

ControlRegions::ControlRegions(Function &F, const Target *T) {
  // Joins are post-dominators, but not in the function's own graph, where a
  // trap is one more exit. So they are computed in a copy of the graph that has
  // no edges into paths that must trap. Within such a path, the edges are kept
  // if it does something visible first.
  TrapPaths Traps(F, T);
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
    bool LeavesToAct = false;
    for (BasicBlock *Successor : successors(&BB))
      if (!Traps.isDoomed(Successor) || Traps.actsFirst(&BB))
        Next.insert(Copies[Successor]);
      else
        LeavesToAct |= Traps.actsFirst(Successor);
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
    else if (LeavesToAct)
      Checks.emplace_back(&BB, Originals[Next.front()]);
  }

  PostDominatorTree Tree(*Skeleton);
  for (BasicBlock *Branch : Branches) {
    BasicBlock *End = Tree.getNode(Copies[Branch])->getIDom()->getBlock();
    addRegion(*Branch, End ? Join(Originals[End]) : &F);
  }
  for (auto [Check, Passed] : Checks)
    addRegion(*Check, Passed);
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
  if (Phi.hasMetadata(UnchosenMetadata))
    return false;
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
