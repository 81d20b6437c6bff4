//===- Arrays.cpp - Finds the shadow of an access to an array -------------===//

#include "passes/map/Arrays.h"

#include "passes/support/DeviceCalls.h"

using namespace llvm;

namespace gputaint {

namespace {

SplitAddress addressOf(const Piece &Bytes) {
  return {Bytes.Pointer, Bytes.By->getDataLayout()};
}

/// Emits the distance from the start of the array to the place \p Begin bytes
/// after the variable part of \p Address. The result is an i32 that counts
/// units of \p Unit bytes.
Value *emitDistance(IRBuilderBase &B, const Piece &Bytes,
                    const SplitAddress &Address, int64_t Begin, unsigned Unit) {
  Value *Array = Bytes.Where.Object;
  auto Number = [&](int64_t Wide) { return B.getInt32(uint32_t(Wide)); };
  if (Address.Base != Array) {
    auto Integer = [&](Value *Pointer) {
      return B.CreatePtrToInt(B.CreateAddrSpaceCast(Pointer, Array->getType()),
                              B.getInt32Ty());
    };
    return B.CreateUDiv(
        B.CreateAdd(B.CreateSub(Integer(Bytes.Pointer), Integer(Array)),
                    Number(Begin - Address.Offset)),
        Number(Unit));
  }
  // An index usually counts whole words. Dividing its scale at compile time
  // then saves both the multiplication and the division.
  bool Divides = all_of(Address.Terms, [&](const SplitAddress::Term &T) {
    return T.Scale % Unit == 0;
  });
  int64_t Early = Divides && Begin % Unit == 0 ? Unit : 1;
  Value *Sum = B.getInt32(0);
  for (auto [Index, IsUnsigned, Scale] : Address.Terms)
    Sum = B.CreateAdd(
        B.CreateMul(B.CreateIntCast(Index, B.getInt32Ty(), !IsUnsigned),
                    Number(Scale / Early)),
        Sum);
  return B.CreateUDiv(B.CreateAdd(Sum, Number(Begin / Early)),
                      Number(Unit / Early));
}

/// Emits the index of the cell, and the phase, of the byte that lies \p Into
/// bytes after \p Start. \p Start counts units of \p Unit bytes.
std::pair<Value *, Value *> emitCell(IRBuilderBase &B, Value *Start,
                                     unsigned Unit, uint64_t Into,
                                     abi::Layout Map) {
  Value *PerCell = B.getInt32(abi::bytesPerShadowByte(Map));
  if (Unit == abi::bytesPerShadowByte(Map))
    return {B.CreateAdd(Start, B.getInt32(Into / Unit), "", true, true),
            B.getInt32(Into % Unit)};
  Value *Byte = B.CreateAdd(Start, B.getInt32(Into));
  return {B.CreateUDiv(Byte, PerCell), B.CreateURem(Byte, PerCell)};
}

Value *shadowAt(IRBuilderBase &B, const Place &Where, Value *Index) {
  return B.CreatePtrAdd(Where.Shadow, B.CreateZExt(Index, B.getInt64Ty()));
}

} // namespace

Align alignmentInArray(const Piece &Bytes) {
  Value *Array = Bytes.Where.Object;
  Align Most(abi::MaxAccessBytes),
      ByAddress =
          std::min(Bytes.Alignment,
                   Array->getPointerAlignment(Bytes.By->getDataLayout()));
  SplitAddress Address = addressOf(Bytes);
  Align ByTerms = Address.Base == Array
                      ? commonAlignment(Most, Address.Offset + Bytes.Offset)
                      : Align();
  for (const SplitAddress::Term &T : Address.Terms)
    ByTerms = commonAlignment(ByTerms, T.Scale);
  return std::min(Most, std::max(ByAddress, ByTerms));
}

BoundsChecks::Span::Span(const Piece &Bytes, int64_t Distance)
    : Begin(Distance + Bytes.Offset), End(Begin + Bytes.Size),
      Alignment(alignmentInArray(Bytes)) {}

unsigned BoundsChecks::Span::unit(abi::Layout Map) const {
  unsigned PerCell = abi::bytesPerShadowByte(Map);
  return Alignment >= PerCell ? PerCell : 1;
}

void BoundsChecks::plan(const Piece &Bytes) {
  SplitAddress Address = addressOf(Bytes);
  ByAddress[Address.key()].All.emplace_back(Bytes, Address.Offset);
}

BoundsChecks::Span &BoundsChecks::spanOf(const Piece &Bytes,
                                         const SplitAddress &Address) {
  Spans &Near = ByAddress[Address.key()];
  if (!std::exchange(Near.AreMerged, true)) {
    // A load that fails its check reads from the start of the shadow instead.
    // So a span must not be longer than the array, or than abi::MaxSpan.
    int64_t Limit = abi::MaxSpan;
    if (auto *Extent = dyn_cast<ConstantInt>(Bytes.Where.Extent))
      Limit = std::min(Limit, Extent->getSExtValue());
    sort(Near.All, [](const Span &A, const Span &B) {
      return std::tie(A.Begin, B.Alignment, A.End) <
             std::tie(B.Begin, A.Alignment, B.End);
    });
    SmallVector<Span, 1> Merged;
    for (const Span &Next : Near.All) {
      // A span must be at least as aligned as each of its pieces, so that they
      // stay aligned when a miss moves the span to the start of the array.
      if (Merged.empty() || Next.End - Merged.back().Begin > Limit ||
          Next.Alignment > Merged.back().Alignment)
        Merged.push_back(Next);
      Merged.back().End = std::max(Merged.back().End, Next.End);
    }
    Near.All = std::move(Merged);
  }
  Span Alone(Bytes, Address.Offset);
  auto *Found = find_if(Near.All, [&](const Span &Each) {
    return Each.Begin <= Alone.Begin && Alone.End <= Each.End &&
           Alone.Alignment <= Each.Alignment;
  });
  return Found != Near.All.end() ? *Found : Near.All.emplace_back(Alone);
}

void Arrays::check(IRBuilderBase &B, Span &Bytes, const Piece &First,
                   const SplitAddress &Address) const {
  unsigned Unit = Bytes.unit(Context.Map);
  Bytes.Start = emitDistance(B, First, Address, Bytes.Begin, Unit);
  Value *Units = B.CreateUDiv(
      B.CreateAdd(First.Where.Extent, B.getInt32(Unit - 1)), B.getInt32(Unit));
  Bytes.Fits = B.CreateICmpULT(
      Bytes.Start,
      B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Units,
                              B.getInt32((Bytes.End - Bytes.Begin - 1) / Unit)),
      "fits");
}

void Arrays::note(IRBuilderBase &B, uint32_t Miss, Value *When) {
  if (!WorstMiss) {
    WorstMiss = ShadowPlaces.addSlot(B.getInt32Ty(), "missed");
    IRBuilder<> Prologue(B.getContext());
    ShadowPlaces.placeAtEndOfPrologue(Prologue);
    Prologue.CreateStore(B.getInt32(0), WorstMiss);
  }
  Value *Before = B.CreateLoad(B.getInt32Ty(), WorstMiss),
        *After = B.getInt32(Miss);
  if (!(Miss & abi::MissedByStore))
    After = B.CreateBinaryIntrinsic(Intrinsic::umax, Before, After);
  After = B.CreateSelect(When, After, Before);
  B.CreateStore(After, WorstMiss);
  // Only the function's exit reads the note. LLVM would sink all its updates
  // there, and keep what each of them needs in a register until then. This call
  // pins the update here. It can go if LLVM's sinking comes to weigh the
  // registers that it keeps alive.
  call(B, calls::ComputeNow, After);
}

/// Emits the taint of a load that misses. It is all ones, except that nothing
/// is assumed to be tainted before the process has a secret.
Value *Arrays::missedTaint(IRBuilderBase &B) {
  if (!MayBeIdle)
    return B.getInt32(~0U);
  if (!AllIfActive) {
    IRBuilder<> Prologue(B.getContext());
    ShadowPlaces.placeAtEndOfPrologue(Prologue);
    AllIfActive = Prologue.CreateNeg(call(Prologue, calls::IsActive));
  }
  return AllIfActive;
}

Arrays::Cell Arrays::locateLoad(IRBuilderBase &B, const Piece &Bytes,
                                BoundsChecks &Checks) {
  SplitAddress Address = addressOf(Bytes);
  Span &Checked = Checks.spanOf(Bytes, Address);
  if (Value *Zero = B.getInt32(0); !Checked.Fits) {
    check(B, Checked, Bytes, Address);
    Checked.Start = B.CreateSelect(Checked.Fits, Checked.Start, Zero);
    Checked.Missed = B.CreateSelect(Checked.Fits, Zero, missedTaint(B));
    if (Checked.Fits != B.getTrue())
      note(B, Context.Tables.missedLoad(*Bytes.By) + 1,
           B.CreateNot(Checked.Fits));
  }
  uint64_t Into = Address.Offset + Bytes.Offset - Checked.Begin;
  unsigned PerCell = abi::bytesPerShadowByte(Context.Map);
  // The constant number of whole cells is added last, so that the back end can
  // fold it into the load's own offset.
  auto [Index, Phase] = emitCell(B, Checked.Start, Checked.unit(Context.Map),
                                 Into % PerCell, Context.Map);
  return {B.CreatePtrAdd(shadowAt(B, Bytes.Where, Index),
                         B.getInt64(Into / PerCell)),
          Phase, alignmentInArray(Bytes), Checked.Missed};
}

Arrays::Cell Arrays::locateStore(IRBuilderBase &B, const Piece &Bytes,
                                 BoundsChecks &Checks, Value *Set) {
  SplitAddress Address = addressOf(Bytes);
  Span &Checked = Checks.spanOf(Bytes, Address);
  if (!Checked.Fits)
    check(B, Checked, Bytes, Address);
  if (!isKnownClean(Set) && Checked.Fits != B.getTrue())
    note(B, (Context.Tables.missedStore(*Bytes.By) + 1) | abi::MissedByStore,
         B.CreateAnd(B.CreateIsNotNull(joinOf(B, Set)),
                     B.CreateNot(Checked.Fits)));
  auto [Index, Phase] =
      emitCell(B, Checked.Start, Checked.unit(Context.Map),
               Address.Offset + Bytes.Offset - Checked.Begin, Context.Map);
  return {
      shadowAt(B, Bytes.Where,
               B.CreateSelect(Checked.Fits, Index, Bytes.Where.ShadowBytes)),
      Phase, alignmentInArray(Bytes), nullptr};
}

void Arrays::emitEpilogue(IRBuilderBase &B) {
  if (WorstMiss)
    call(B, calls::NoteMiss, Context.Tables.event(0),
         B.CreateLoad(B.getInt32Ty(), WorstMiss));
}

} // namespace gputaint
