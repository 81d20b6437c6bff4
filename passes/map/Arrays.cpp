//===- Arrays.cpp - Accesses to shared and local arrays -------------------===//

#include "passes/map/Arrays.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

Arrays::Span::Span(int64_t Begin, int64_t Size, Align Alignment)
    : Begin(Begin), End(Begin + Size),
      Needed(int64_t(Alignment.value()) >= Size ? Begin + 1 : End) {}

void Arrays::enterBlock(BasicBlock &BB) {
  for (auto &Bases : Known)
    Bases.clear();
  auto Add = [&](bool Loads, Value *Pointer, uint64_t Size, Align Alignment) {
    auto [Base, Offset] = splitAddress(Pointer, F.getDataLayout());
    if (Context.Pack && isInt<48>(Offset) && Size <= abi::MaxSpan)
      Known[Loads][Base].All.emplace_back(Offset, Size, Alignment);
  };
  for (Instruction &I : BB) {
    if (isa<StoreInst>(I) || (isa<LoadInst>(I) && Context.Keep.keeps(&I)))
      Add(isa<LoadInst>(I), getLoadStorePointerOperand(&I),
          F.getDataLayout().getTypeStoreSize(I.getAccessType()),
          getLoadStoreAlignment(&I));
    auto *Bulk = dyn_cast<MemIntrinsic>(&I);
    auto *Length = Bulk ? dyn_cast<ConstantInt>(Bulk->getLength()) : nullptr;
    if (!Length || Length->isZero())
      continue;
    Add(false, Bulk->getRawDest(), Length->getZExtValue(),
        Bulk->getDestAlign().valueOrOne());
    if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
      Add(true, Copy->getRawSource(), Length->getZExtValue(),
          Copy->getSourceAlign().valueOrOne());
  }
}

void Arrays::merge(Spans &Own, const Place &Where) {
  if (std::exchange(Own.AreMerged, true))
    return;
  // A failed check reads as much of the spare shadow as the span is long.
  int64_t Limit = abi::MaxSpan;
  if (auto *Extent = dyn_cast<ConstantInt>(Where.Extent))
    Limit = std::min(Limit, Extent->getSExtValue());
  sort(Own.All, [](const Span &A, const Span &B) { return A.Begin < B.Begin; });
  SmallVector<Span, 1> Merged;
  for (const Span &Next : Own.All) {
    if (Merged.empty() || Next.End - Merged.back().Begin > Limit) {
      Merged.push_back(Next);
      continue;
    }
    Merged.back().End = std::max(Merged.back().End, Next.End);
    Merged.back().Needed = std::max(Merged.back().Needed, Next.Needed);
  }
  Own.All = std::move(Merged);
}

/// \p Pointer is \p Distance from the base.
void Arrays::check(IRBuilderBase &B, Span &Bytes, const Place &Where,
                   Value *Pointer, int64_t Distance) {
  auto Number = [&](Value *Address) {
    return B.CreatePtrToInt(B.CreateAddrSpaceCast(Address, B.getPtrTy()),
                            B.getInt64Ty());
  };
  Value *Start = B.CreateAdd(
      B.CreateTrunc(B.CreateSub(Number(Pointer), Number(Where.Origin)),
                    B.getInt32Ty()),
      B.getInt32(uint32_t(Bytes.Begin - Distance)));
  Bytes.Fits = B.CreateICmpULT(
      Start,
      B.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                              B.CreateTrunc(Where.Extent, B.getInt32Ty()),
                              B.getInt32(Bytes.Needed - Bytes.Begin - 1)),
      "fits");
  Bytes.Start = B.CreateSelect(Bytes.Fits, Start, B.getInt32(0));
  Bytes.Shadow = Where.Spare
                     ? B.CreateSelect(Bytes.Fits, Where.Shadow, Where.Spare)
                     : Where.Shadow;
}

void Arrays::note(IRBuilderBase &B, const Instruction &I, bool Loads,
                  Value *When) {
  AllocaInst *&Slot = Notes[Loads];
  if (!Slot) {
    Slot = Memory.addSlot(B.getInt32Ty(), "stray");
    IRBuilder<> Prologue(F.getContext());
    Memory.placeAtEndOfPrologue(Prologue);
    Prologue.CreateStore(B.getInt32(0), Slot);
  }
  B.CreateStore(B.CreateSelect(When, B.getInt32(Context.Tables.siteOffset(I)),
                               B.CreateLoad(B.getInt32Ty(), Slot)),
                Slot);
}

Arrays::Cell Arrays::locate(IRBuilderBase &B, const Instruction &I,
                            const Place &Where, Value *Pointer, int64_t Offset,
                            int64_t Size, Align Alignment, Value *Set) {
  auto [Base, Distance] = splitAddress(Pointer, F.getDataLayout());
  Spans &Near = Known[!Set][Base];
  merge(Near, Where);
  Distance = isInt<48>(Distance) ? Distance : INT64_MAX / 2;
  Span Alone(Distance + Offset, Size, Alignment);
  auto *Found = find_if(Near.All, [&](const Span &Each) {
    return Each.Begin <= Alone.Begin && Alone.End <= Each.End;
  });
  Span &Bytes = Found != Near.All.end() ? *Found : Alone;
  if (!Bytes.Fits) {
    check(B, Bytes, Where, Pointer, Distance);
    Value *Missed = B.CreateNot(Bytes.Fits);
    if (!Set) {
      if (IRBuilder<> Prologue(F.getContext()); !SecretsLive) {
        Memory.placeAtEndOfPrologue(Prologue);
        SecretsLive = Prologue.CreateIsNotNull(
            Context.Library.call(Prologue, "has_secrets", {}));
      }
      Missed = B.CreateAnd(Missed, SecretsLive);
      note(B, I, true, Missed);
    }
    Bytes.Missed = B.CreateSExt(Missed, B.getInt32Ty());
  }
  if (Set && Set != B.getInt32(0))
    note(B, I, false, B.CreateIsNotNull(B.CreateAnd(Set, Bytes.Missed)));

  // Accesses that are whole words apart share all but a constant.
  uint64_t Into = Alone.Begin - Bytes.Begin;
  Value *Bit = B.CreateAdd(Bytes.Start, B.getInt32(Into % abi::BytesPerWord));
  Value *Word =
      B.CreateGEP(B.getInt32Ty(), Bytes.Shadow,
                  B.CreateZExt(B.CreateUDiv(Bit, B.getInt32(abi::BytesPerWord)),
                               B.getInt64Ty()));
  return {B.CreateConstGEP1_64(B.getInt32Ty(), Word, Into / abi::BytesPerWord),
          Bit, Bytes.Missed};
}

void Arrays::emitEpilogue(IRBuilderBase &B) {
  auto Read = [&](AllocaInst *Slot) -> Value * {
    if (!Slot)
      return B.getInt32(0);
    return B.CreateLoad(B.getInt32Ty(), Slot);
  };
  if (hasNotes())
    Context.Library.call(
        B, "note_strays",
        {Context.Tables.addressOf(0), Read(Notes[0]), Read(Notes[1])});
}

} // namespace gputaint
