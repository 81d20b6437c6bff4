//===- Values.cpp - The walk over a function, and taint in registers ------===//
//
// FunctionTracker::run() and visit() are here, and are the place to start
// reading. This file also tracks the instructions that touch only registers:
// computations, selects and the like.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/prepare/Additions.h"
#include "passes/shadow/FunctionTracker.h"
#include "passes/support/Diagnostics.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;

namespace gputaint {

namespace {

SmallVector<Instruction *> inVisitingOrder(Function &F) {
  SmallVector<Instruction *> Order;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Order, make_pointer_range(*BB));
  return Order;
}

ArrayRef<Taint> lane(const Shadow &Bytes, unsigned Lanes, unsigned Index) {
  size_t Size = Bytes.size() / Lanes;
  return ArrayRef(Bytes).slice(Index * Size, Size);
}

} // namespace

FunctionTracker::FunctionTracker(Function &Original, TrackContext &Context)
    : Original(Original), Context(Context),
      OwnSignature(isKernel(Original) ? nullptr
                                      : &Context.Signatures.at(&Original)),
      F(OwnSignature ? *OwnSignature->Clone : Original), DL(F.getDataLayout()),
      Regions(Context.ValueFilter.regions(Original)),
      Program(inVisitingOrder(F)), Ignored(F),
      ShadowPlaces(F, OwnSignature ? F.getArg(Original.arg_size()) : nullptr,
                   Context),
      DeclaredScopes(Program, ShadowPlaces, Context),
      Memory(F, ShadowPlaces, Context), B(F.getContext()),
      RootWords(B, Context.Map, Context.Pack),
      Batch(B, RootWords, Memory, Deferred) {
  for (auto [Position, I] : enumerate(Program))
    Positions[I] = Position;
}

void FunctionTracker::run() {
  startPrologue(B, F);
  bindParameters();
  BasicBlock *Current = &F.getEntryBlock();
  Memory.enterBlock(*Current);
  for (Instruction *I : Program) {
    if (I->getParent() != Current) {
      ControlAtEnd[Current] = std::move(Control);
      Current = I->getParent();
      Memory.enterBlock(*Current);
      enterBlock(*Current);
    }
    if (isa<PHINode>(I))
      continue;
    B.SetInsertPoint(I);
    visit(*I);
    if (tellsCauses())
      trackDirectTaint(*I);
  }
  ControlAtEnd[Current] = std::move(Control);
  fillMergeWords();
  // The deferred work is done last first, so that each split of a block moves
  // few instructions.
  for (const std::function<void()> &Emit : reverse(Deferred))
    Emit();
  Memory.finish();
}

/// Whether the batch of loads can stay open past \p I. That is so if \p I
/// neither needs the value of a pending root nor changes a shadow.
bool FunctionTracker::keepsBatchOpen(const Instruction &I,
                                     const Effect &E) const {
  if (!checkOf(I, E).Operands.empty())
    return false;
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() && !Batch.isFull();
  if (I.isTerminator() || I.mayHaveSideEffects() || I.mayReadFromMemory())
    return false;
  if (E.Kind == Effect::Compute)
    return !RootWords.hasPending(testedForZeros(I));
  if (E.Kind != Effect::Choose)
    return E.Kind == Effect::None;
  const auto *Select = dyn_cast<SelectInst>(&I);
  if (!Select)
    return isa<ConstantInt>(I.getOperand(I.getNumOperands() - 1));
  // A select emits code that reads its arms' roots, except for those that its
  // condition adds to the result anyway.
  Taint Chosen =
      taintOf(Select->getTrueValue()) | taintOf(Select->getFalseValue());
  if (!Select->getCondition()->getType()->isVectorTy())
    Chosen.subtract(taintOf(Select->getCondition()));
  return !RootWords.hasPending(Chosen);
}

/// Flushes the batch of loads. The values that \p Next, or an instruction after
/// it, may use get real roots.
void FunctionTracker::flushLoads(const Instruction &Next) {
  auto IsStillToCome = [&](const User *By) {
    auto Found = Positions.find(By);
    return Found != Positions.end() &&
           (isa<PHINode>(By) || Found->second >= Positions.at(&Next));
  };
  SmallVector<Shadow *> Alive;
  for (const Value *V : std::exchange(PendingValues, {}))
    if (any_of(V->users(), IsStillToCome))
      Alive.push_back(&Shadows[V]);
  Batch.flush(Alive);
  for (Shadow *Bytes : Alive)
    RootWords.limit(*Bytes);
}

Shadow FunctionTracker::shadowOf(const Value *V) const {
  auto Found = Shadows.find(V);
  return Found != Shadows.end() ? Found->second
                                : Shadow(taintBytes(V->getType(), DL));
}

Shadow FunctionTracker::shadowOfUse(const Use &U) const {
  Shadow Bytes = shadowOf(U);
  if (uint64_t Mask = Ignored.of(U)) {
    size_t Size = Bytes.size() / laneCount(U->getType());
    for (auto [Index, Byte] : enumerate(Bytes))
      if (Mask >> (Index % Size) & 1)
        Byte = {};
  }
  return Bytes;
}

void FunctionTracker::setShadow(const Value &V, Shadow Bytes) {
  assert(Bytes.size() == taintBytes(V.getType(), DL) &&
         "shadow of the wrong size");
  RootWords.limit(Bytes);
  if (!Batch.empty() && any_of(Bytes, [&](const Taint &Byte) {
        return RootWords.hasPending(Byte);
      }))
    PendingValues.push_back(&V);
  Shadows[&V] = std::move(Bytes);
}

void FunctionTracker::setUniform(const Value &V, const Taint &T) {
  setShadow(V, Shadow(taintBytes(V.getType(), DL), T));
}

void FunctionTracker::visit(Instruction &I) {
  Effect E = effectOf(I, Context.T);
  bool IsKept = Context.ValueFilter.keeps(&I);
  if (!Batch.empty() && !keepsBatchOpen(I, E))
    flushLoads(I);
  emitChecks(I, E);
  switch (E.Kind) {
  case Effect::None:
  case Effect::Phi:
  case Effect::Abort:
    return;
  case Effect::Compute:
    return IsKept && !trackZeros(I) ? trackCompute(I, E.Flow) : void();
  case Effect::Choose:
    return IsKept ? trackChoice(I) : void();
  case Effect::Load:
    return IsKept ? trackLoad(I, E) : fenceAfterFlag(I, E);
  case Effect::Store:
    return trackStore(I, E);
  case Effect::Atomic:
    return trackAtomic(I, E);
  case Effect::Fill:
  case Effect::Copy:
    return trackBulk(I, E);
  case Effect::Image:
    return trackImage(cast<CallBase>(I), E);
  case Effect::Shuffle:
  case Effect::Collective:
    return trackCrossLane(cast<CallBase>(I), E);
  case Effect::Matrix:
    return trackMatrix(cast<CallBase>(I), E);
  case Effect::Call:
    return trackCall(cast<CallBase>(I));
  case Effect::Print:
    return trackPrint(cast<CallBase>(I));
  case Effect::PrintValues:
  case Effect::PrintString:
    return trackPrintPart(cast<CallBase>(I), E);
  case Effect::Allocate:
  case Effect::Release:
    return trackHeap(cast<CallBase>(I), E);
  case Effect::MarkSecret:
  case Effect::TestTaint:
    return trackMarker(I, E);
  case Effect::Branch:
    return trackBranch(I);
  case Effect::Return:
    return trackReturn(cast<ReturnInst>(I));
  case Effect::Exit:
    return trackUnknown(I, "exit from a function that cannot be inlined");
  case Effect::Unknown:
    return trackUnknown(I, E.Reason);
  }
}

void FunctionTracker::trackCompute(Instruction &I, const ByteFlow &Flow) {
  Shadow Result(taintBytes(I.getType(), DL));
  SmallVector<Value *> Operands = dataOperands(I);
  SmallVector<Shadow> In;
  for (const Use &U : I.operands())
    if (In.size() < Operands.size() && U->getType()->isSized())
      In.push_back(shadowOfUse(U));
  for (auto [Byte, Sources] : zip(Result, Flow))
    for (auto [Operand, Begin, End] : Sources)
      Byte |= anyOf(ArrayRef(In[Operand]).slice(Begin, End - Begin));

  unsigned Lanes = Flow.empty() ? laneCount(I.getType()) : 0;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    Taint Any;
    for (auto [Operand, Bytes] : zip(Operands, In))
      Any |= anyOf(laneCount(Operand->getType()) == Lanes
                       ? lane(Bytes, Lanes, Lane)
                       : Bytes);
    size_t Size = Result.size() / Lanes;
    std::fill_n(Result.begin() + (Lane * Size), Size, Any);
  }
  setShadow(I, std::move(Result));
}

Shadow FunctionTracker::choose(Value *Condition, ArrayRef<Taint> IfTrue,
                               ArrayRef<Taint> IfFalse) {
  if (auto *Fixed = dyn_cast<ConstantInt>(Condition))
    return Shadow(Fixed->isOne() ? IfTrue : IfFalse);
  // One root serves all the bytes that choose between the same two taints.
  std::map<std::pair<Taint, Taint>, unsigned> Choices;
  Shadow True, False;
  for (auto [A, Other] : zip(IfTrue, IfFalse))
    if (A != Other && Choices.try_emplace({A, Other}, True.size()).second) {
      True.push_back(A);
      False.push_back(Other);
    }
  Shadow Result(IfTrue);
  if (Choices.empty())
    return Result;

  // The condition may be poison if the program never uses the result. It is
  // frozen, so that it cannot poison the other roots in the same word.
  Condition = B.CreateFreeze(Condition);
  SmallVector<Value *> Words = RootWords.masks(True);
  for (auto [Word, Other] : zip(Words, RootWords.masks(False)))
    Word = B.CreateSelect(Condition, Word, Other, "chosen");
  Shadow Chosen = RootWords.addWords(Words, True.size());
  for (auto [Byte, Other] : zip(Result, IfFalse))
    if (Byte != Other)
      Byte = Chosen[Choices[{Byte, Other}]];
  return Result;
}

void FunctionTracker::trackChoice(Instruction &I) {
  Shadow Result, First = shadowOf(I.getOperand(0)),
                 Second = shadowOf(I.getOperand(1));
  unsigned Lanes = laneCount(I.getOperand(0)->getType());
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *Condition = Select->getCondition();
    Shadow Third = shadowOf(Select->getFalseValue());
    for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
      Shadow IfTrue(lane(Second, Lanes, Lane)),
          IfFalse(lane(Third, Lanes, Lane));
      // The result gets the condition's taint in any case, so those roots need
      // not be chosen.
      for (Taint &Byte : concat<Taint>(IfTrue, IfFalse))
        Byte.subtract(First[Lane]);
      Shadow Part = choose(Condition->getType()->isVectorTy()
                               ? B.CreateExtractElement(Condition, Lane)
                               : Condition,
                           IfTrue, IfFalse);
      taintAll(Part, First[Lane]);
      Result.append(Part);
    }
    return setShadow(I, std::move(Result));
  }

  Value *Index = I.getOperand(I.getNumOperands() - 1);
  Value *Wide = B.CreateZExtOrTrunc(Index, B.getInt64Ty());
  if (isa<ExtractElementInst>(I))
    Result.resize(First.size() / Lanes);
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    Value *IsLane = B.CreateICmpEQ(Wide, B.getInt64(Lane));
    if (isa<ExtractElementInst>(I))
      Result = choose(IsLane, lane(First, Lanes, Lane), Result);
    else
      Result.append(choose(IsLane, Second, lane(First, Lanes, Lane)));
  }
  taintAll(Result, taintOf(Index));
  setShadow(I, std::move(Result));
}

void FunctionTracker::trackMarker(Instruction &I, const Effect &E) {
  if (E.Kind == Effect::TestTaint)
    return I.replaceAllUsesWith(
        B.CreateZExt(RootWords.test(taintOf(I.getOperand(0))), I.getType()));
  Context.Tables.HasSecrets = true;
  setUniform(I, RootWords.addAny(Context.Map.HasLabels
                                     ? call(B, calls::DeclaredLabel,
                                            Context.Tables.declaration(I))
                                     : call(B, calls::IsActive)));
}

void FunctionTracker::trackUnknown(Instruction &I, StringRef Reason) {
  remarkMissed(I, "untracked: " + Reason);
  Value *Assumed =
      call(B, calls::Untracked, Context.Tables.untracked(I, Reason));
  if (Context.ValueFilter.keeps(&I) && !I.getType()->isVoidTy())
    setUniform(I, RootWords.addAny(Assumed));
}

} // namespace gputaint
