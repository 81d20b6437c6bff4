//===- SameOnAllPaths.cpp - Finds the phis that choose nothing ------------===//
//
// If one arm of a branch computes `i + 1` and the code after it does too, the
// optimiser computes it in the other arm as well, and joins the two with a phi.
// It does the same with loads. That phi gets the same value whichever way the
// branch goes, so it must not get the branch's taint: a loop's counter would
// otherwise become secret, and with it all that the loop stores.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/ControlRegions.h"
#include "passes/prepare/Prepare.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Compares the values that arrive at a region's join along two edges.
class EdgeComparison {
public:
  EdgeComparison(const ControlRegions::Blocks &Region, AAResults &Aliases,
                 BasicBlock &FirstEnd, BasicBlock &SecondEnd)
      : Region(Region), Aliases(Aliases), FirstEnd(FirstEnd),
        SecondEnd(SecondEnd) {}

  /// Whether \p First, at the end of the first edge, and \p Second, at the end
  /// of the other, are computed in the same way from values that were known
  /// before the region.
  bool areSame(Value *First, Value *Second) {
    if (First == Second && !isInside(First))
      return true;
    if (Steps++ > MaxSteps)
      return false;
    if (PHINode *Inner = asUnchosenPhi(First))
      return all_of(Inner->incoming_values(),
                    [&](Value *Each) { return areSame(Each, Second); });
    if (PHINode *Inner = asUnchosenPhi(Second))
      return all_of(Inner->incoming_values(),
                    [&](Value *Each) { return areSame(First, Each); });
    // If both edges bring one and the same load from inside the region, it is
    // no copy that the optimiser has made. The branches decide when it runs,
    // and so what it reads.
    if (isa<LoadInst>(First) || isa<LoadInst>(Second))
      return First != Second && areSameMemory(First, Second);
    auto *A = dyn_cast<Instruction>(First), *B = dyn_cast<Instruction>(Second);
    if (!A || !B || !isPure(*A) || !A->isSameOperationAs(B))
      return false;
    auto Agree = [&](unsigned Left, unsigned Right) {
      return areSame(A->getOperand(Left), B->getOperand(Right));
    };
    return all_of(seq(A->getNumOperands()),
                  [&](unsigned Index) { return Agree(Index, Index); }) ||
           (isa<BinaryOperator>(A) && A->isCommutative() && Agree(0, 1) &&
            Agree(1, 0));
  }

private:
  /// These limits bound the search. Once one is reached, the values count as
  /// different.
  static constexpr unsigned MaxSteps = 128, MaxScanned = 512;

  bool isInside(Value *V) const {
    auto *I = dyn_cast<Instruction>(V);
    return I && Region.contains(I->getParent());
  }

  PHINode *asUnchosenPhi(Value *V) const {
    auto *Phi = dyn_cast<PHINode>(V);
    return Phi && isInside(Phi) && Phi->hasMetadata(UnchosenMetadata) ? Phi
                                                                      : nullptr;
  }

  static bool isPure(const Instruction &I) {
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
      return Call->doesNotAccessMemory() && !Call->isConvergent() &&
             !Call->mayHaveSideEffects();
    return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
               GetElementPtrInst, ExtractElementInst, InsertElementInst,
               ShuffleVectorInst, ExtractValueInst>(I);
  }

  /// Whether \p First and \p Second are both what one place in memory holds at
  /// the end of their edges. A load after the join would then give the same
  /// value, with the same taint. If so, the loads among them get
  /// UnchosenMetadata.
  bool areSameMemory(Value *First, Value *Second) {
    auto *A = dyn_cast<LoadInst>(First), *B = dyn_cast<LoadInst>(Second);
    if (A && !(A->isSimple() && lastsUntil(*A, FirstEnd)))
      A = nullptr;
    if (B && !(B->isSimple() && lastsUntil(*B, SecondEnd)))
      B = nullptr;
    if (!(A && B && areSame(A->getPointerOperand(), B->getPointerOperand())) &&
        !(A && isStoredFor(*A, Second, SecondEnd)) &&
        !(B && isStoredFor(*B, First, FirstEnd)))
      return false;
    for (LoadInst *Load : {A, B})
      if (Load)
        Load->setMetadata(UnchosenMetadata,
                          MDNode::get(Load->getContext(), {}));
    return true;
  }

  /// Whether a store before the region puts \p V where \p Load reads, and it is
  /// still there at the end of \p End.
  bool isStoredFor(LoadInst &Load, Value *V, BasicBlock &End) const {
    Value *Place = Load.getPointerOperand();
    return Place->hasUseList() && any_of(Place->users(), [&](User *By) {
             auto *Store = dyn_cast<StoreInst>(By);
             return Store && Store->isSimple() &&
                    Store->getValueOperand() == V &&
                    Store->getPointerOperand() == Place && !isInside(Store) &&
                    lastsUntil(*Store, End);
           });
  }

  /// Whether every path to the end of \p End passes \p Access, and does not
  /// write to its bytes afterwards.
  bool lastsUntil(Instruction &Access, BasicBlock &End) const {
    MemoryLocation Place = MemoryLocation::get(&Access);
    SmallPtrSet<BasicBlock *, 8> Seen{&End};
    unsigned Scanned = 0;
    for (SmallVector Work{&End}; !Work.empty();) {
      BasicBlock *BB = Work.pop_back_val();
      for (Instruction &I : reverse(*BB)) {
        if (&I == &Access)
          break;
        if (++Scanned > MaxScanned ||
            (I.mayWriteToMemory() &&
             isModSet(Aliases.getModRefInfo(&I, Place))))
          return false;
      }
      if (BB == Access.getParent())
        continue;
      if (BB->isEntryBlock())
        return false;
      for (BasicBlock *Before : predecessors(BB))
        if (Seen.insert(Before).second)
          Work.push_back(Before);
    }
    return true;
  }

  const ControlRegions::Blocks &Region;
  AAResults &Aliases;
  BasicBlock &FirstEnd, &SecondEnd;
  unsigned Steps = 0;
};

} // namespace

void markUnchosenPhis(Function &F, const Target &T, AAResults &Aliases) {
  ControlRegions Control(F, &T);
  // Inner joins come first, since the outer ones build on them.
  for (BasicBlock *Join : ReversePostOrderTraversal<Function *>(&F)) {
    const auto *Region = Control.regions().find(Join);
    if (Region == Control.regions().end())
      continue;
    SmallVector<BasicBlock *> Ends;
    for (BasicBlock *From : predecessors(Join))
      if (Region->second.contains(From) || Control.joinOf(*From) == Join)
        Ends.push_back(From);
    for (PHINode &Phi : Join->phis())
      if (Ends.size() > 1 && Control.isChosen(Phi) &&
          all_of(drop_begin(Ends), [&](BasicBlock *End) {
            return EdgeComparison(Region->second, Aliases, *Ends.front(), *End)
                .areSame(Phi.getIncomingValueForBlock(Ends.front()),
                         Phi.getIncomingValueForBlock(End));
          }))
        Phi.setMetadata(UnchosenMetadata, MDNode::get(F.getContext(), {}));
  }
}

} // namespace gputaint
