//===- Merges.cpp - Phis and control taint --------------------------------===//
//
// All the taint that a basic block receives along its edges travels in i32
// phis, which update in parallel just as the program's own phis do. If the
// block receives only a few values, each gets a phi. More are packed into
// shared words.
//
// Control taint travels in the same way. A branch ORs the taint of its
// condition into the root of its region. That root is carried to each block of
// the region, and at the join it taints the program's phis and is dropped.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

using namespace llvm;

namespace gputaint {

void FunctionTracker::trackBranch(Instruction &Branch) {
  Join End = Regions.joinOf(*Branch.getParent());
  if (!End || !Context.ValueFilter.keeps(End, Filter::Region))
    return;
  Shadow Bit{Control[End] | taintOf(Branch.getOperand(0))};
  RootWords.limit(Bit);
  Control[End] = Bit.front();
}

Taint FunctionTracker::localControl() const {
  Taint Any;
  for (const auto &[Region, Bit] : Control)
    Any |= Bit;
  return Any;
}

/// Whether all bytes of each vector lane of \p Phi always have the same taint,
/// as the results of arithmetic do. A loop then needs to carry only one root
/// for each lane, and not one for each byte.
bool FunctionTracker::hasUniformLanes(const PHINode &Phi) const {
  constexpr unsigned MaxSteps = 64;
  if (Phi.getType()->isAggregateType())
    return false;
  SmallPtrSet<const Value *, 16> Seen{&Phi};
  for (SmallVector<const Value *> Work{&Phi}; !Work.empty();) {
    const Value *V = Work.pop_back_val();
    if (isa<Constant>(V) || (isa<Argument>(V) && !OwnSignature))
      continue;
    const auto *I = dyn_cast<Instruction>(V);
    if (!I || Seen.size() > MaxSteps)
      return false;
    if (!isa<PHINode, SelectInst>(I) && I->getOpcode() != Instruction::Xor) {
      Effect E = effectOf(*I, Context.T);
      if (E.Kind != Effect::None &&
          (E.Kind != Effect::Compute || !E.Flow.empty()))
        return false;
      continue;
    }
    for (const Use &Operand : drop_begin(I->operands(), isa<SelectInst>(I))) {
      if (Ignored.of(Operand) != 0)
        return false;
      if (Seen.insert(Operand).second)
        Work.push_back(Operand);
    }
  }
  return true;
}

/// Whether \p I only ever reaches arithmetic that mixes all the bytes of a
/// lane. One root for each lane is then enough, since no user tells its bytes
/// apart.
bool FunctionTracker::isOnlyMixed(const Instruction &I) const {
  constexpr unsigned MaxSteps = 64;
  if (I.getType()->isAggregateType())
    return false;
  auto Mixes = [&](const Instruction &By) {
    Effect E = effectOf(By, Context.T);
    if (E.Kind != Effect::Compute || !E.Flow.empty())
      return false;
    // A dot product looks at the parts of a lane one by one.
    std::optional<Arithmetic> A = arithmeticOf(By, Context.T);
    return !A || A->Pairs < 2;
  };
  SmallPtrSet<const Value *, 16> Seen{&I};
  for (SmallVector<const Value *> Work{&I}; !Work.empty();)
    for (const Use &U : Work.pop_back_val()->uses()) {
      const auto *By = cast<Instruction>(U.getUser());
      // A user that the pass has added needs only the value, and not its taint.
      if (!Positions.contains(By))
        continue;
      if (Ignored.of(U) != 0 || Seen.size() > MaxSteps)
        return false;
      if (isa<PHINode, SelectInst>(By) || By->getOpcode() == Instruction::Xor) {
        if (Seen.insert(By).second)
          Work.push_back(By);
      } else if (!Mixes(*By)) {
        return false;
      }
    }
  return true;
}

void FunctionTracker::enterBlock(BasicBlock &BB) {
  RootWords.stopSharingWords();
  Control.clear();
  SmallVector<MergedBit> Wanted;
  SmallVector<std::pair<PHINode *, unsigned>> BytesPerBit;
  for (PHINode &Phi : BB.phis()) {
    if (!Context.ValueFilter.keeps(&Phi))
      continue;
    unsigned Size = taintBytes(Phi.getType(), DL);
    unsigned Step = hasUniformLanes(Phi) || isOnlyMixed(Phi)
                        ? Size / laneCount(Phi.getType())
                        : 1;
    bool Chosen = Regions.isChosen(Phi);
    BytesPerBit.emplace_back(&Phi, Step);
    for (unsigned Byte = 0; Byte < Size; Byte += Step)
      Wanted.push_back({&Phi, Byte, Step, nullptr, Chosen});
  }
  size_t FirstRegion = Wanted.size();
  for (Join Open : Regions.openAt(BB))
    if (Context.ValueFilter.keeps(Open, Filter::Region))
      Wanted.push_back({nullptr, 0, 0, Open, false});
  size_t FirstDirect = Wanted.size();
  if (tellsCauses())
    for (PHINode *Phi : make_first_range(BytesPerBit))
      Wanted.push_back({Phi, 0, 0, nullptr, false});

  Shadow Merged = merge(BB, Wanted);
  const Taint *Next = Merged.begin();
  for (auto [Phi, Step] : BytesPerBit) {
    Shadow Bytes;
    while (Bytes.size() < taintBytes(Phi->getType(), DL))
      Bytes.append(Step, *Next++);
    setShadow(*Phi, std::move(Bytes));
  }
  for (size_t I = FirstRegion; I < FirstDirect; ++I)
    Control[Wanted[I].Region] = Merged[I];
  for (size_t I = FirstDirect; I < Wanted.size(); ++I)
    DirectTaints[Wanted[I].Phi] = Merged[I];
}

Taint FunctionTracker::arriving(const MergedBit &Bit, BasicBlock &From) const {
  const ControlState &State = ControlAtEnd.at(&From);
  if (!Bit.Phi)
    return State.lookup(Bit.Region);
  if (Bit.Bytes == 0)
    return directTaintOf(Bit.Phi->getIncomingValueForBlock(&From));
  Taint Result = Bit.Chosen ? State.lookup(Bit.Phi->getParent()) : Taint();
  auto Found = Shadows.find(Bit.Phi->getIncomingValueForBlock(&From));
  return Found == Shadows.end()
             ? Result
             : Result |
                   anyOf(
                       ArrayRef(Found->second).slice(Bit.FirstByte, Bit.Bytes));
}

Shadow FunctionTracker::merge(BasicBlock &BB, ArrayRef<MergedBit> Wanted) {
  if (!all_of(predecessors(&BB),
              [&](BasicBlock *From) { return ControlAtEnd.contains(From); }))
    return addMergeWords(BB, Wanted);

  // All the predecessors have been visited, so the arriving taints are known.
  // One that is the same along every edge needs no new root, and those that
  // differ in the same way share one.
  Shadow Result(Wanted.size());
  std::map<Shadow, unsigned> Patterns;
  SmallVector<MergedBit> Distinct;
  SmallVector<std::pair<size_t, unsigned>> Uses;
  for (auto [Index, Bit] : enumerate(Wanted)) {
    Shadow Edges;
    for (BasicBlock *From : predecessors(&BB))
      Edges.push_back(arriving(Bit, *From));
    if (all_equal(Edges)) {
      Result[Index] = Edges.front();
      continue;
    }
    auto [Entry, IsNew] =
        Patterns.try_emplace(std::move(Edges), Distinct.size());
    if (IsNew)
      Distinct.push_back(Bit);
    Uses.emplace_back(Index, Entry->second);
  }
  Shadow NewRoots = addMergeWords(BB, Distinct);
  for (auto [Index, Root] : Uses)
    Result[Index] = NewRoots[Root];
  return Result;
}

Shadow FunctionTracker::addMergeWords(BasicBlock &BB,
                                      ArrayRef<MergedBit> Wanted) {
  B.SetInsertPoint(BB.getFirstInsertionPt());
  auto OfOneValue = [](const MergedBit &A, const MergedBit &Other) {
    return A.Phi == Other.Phi && A.Region == Other.Region;
  };
  // Packing labels saves fewer registers, and costs more instructions.
  size_t MaxLoose = RootWords.hasLabels() ? 16 : 4;
  size_t Values = Wanted.empty() ? 0 : 1;
  for (auto [Before, Next] : zip(Wanted, drop_begin(Wanted, Values)))
    Values += !OfOneValue(Before, Next);
  bool Packs = Context.Pack && Values > MaxLoose;

  Shadow Result;
  while (!Wanted.empty()) {
    ArrayRef<MergedBit> Part =
        Wanted.take_front(RootWords.perWord())
            .take_while([&](const MergedBit &Bit) {
              return Packs || OfOneValue(Bit, Wanted.front());
            });
    PHINode *Word =
        PHINode::Create(B.getInt32Ty(), 2, "merged", BB.getFirstNonPHIIt());
    MergeWords.push_back({Word, to_vector(Part), Part.size() == 1});
    Result.append(MergeWords.back().IsAny
                      ? Shadow{RootWords.addAnyAlone(Word)}
                      : RootWords.addAlone(Word, Part.size()));
    Wanted = Wanted.drop_front(Part.size());
  }
  return Result;
}

void FunctionTracker::fillMergeWords() {
  for (const auto &[Word, Wanted, IsAny] : MergeWords)
    for (BasicBlock *From : predecessors(Word->getParent())) {
      // A switch may have several edges to one block, and they must agree.
      if (int Earlier = Word->getBasicBlockIndex(From); Earlier >= 0) {
        Word->addIncoming(Word->getIncomingValue(Earlier), From);
        continue;
      }
      B.SetInsertPoint(From->getTerminator());
      Shadow Arriving = map_to_vector<4>(
          Wanted, [&](const MergedBit &Bit) { return arriving(Bit, *From); });
      Word->addIncoming(IsAny ? RootWords.any(Arriving.front())
                              : RootWords.mask(Arriving),
                        From);
    }
}

} // namespace gputaint
