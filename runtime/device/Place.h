//===- Place.h - An access, from its hint to a search -----------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_PLACE_H
#define GPUTAINT_RUNTIME_DEVICE_PLACE_H

#include "runtime/device/TaintMap.h"

namespace gputaint::device {

/// The bits of some bytes from an address on, all in one word.
struct Piece {
  /// Null if the address is not on the map.
  uint32_t *Word;
  uint32_t Bit, Count;
  /// Null on chip.
  Region *In;
};

GPUTAINT_INLINE Piece pieceOf(uint32_t *Word, uint64_t Place, uint64_t Left,
                              Region *In) {
  uint32_t Bit = Place % abi::BytesPerWord, Room = abi::BytesPerWord - Bit;
  return {Word, Bit, uint32_t(Left < Room ? Left : Room), In};
}

GPUTAINT_INLINE Piece findOnChip(const abi::Area *Areas, uint64_t Address) {
#pragma nounroll
  while (Areas && (!Areas->Shadow || Address - Areas->Begin >= Areas->Size))
    Areas = Areas->Next;
  if (!Areas)
    return {nullptr, 0, 1, nullptr};
  uint64_t Offset = Address - Areas->Begin;
  return pieceOf(Areas->Shadow + (Offset / abi::BytesPerWord), Offset,
                 Areas->Size - Offset, nullptr);
}

GPUTAINT_INLINE Piece findOffChip(uint64_t Address) {
  if (Region *R = findRegion(Address); R->Size)
    return pieceOf(wordIn(R->Shadow, Address), Address,
                   R->Begin + R->Size - Address, R);
  abi::HeapPage *OnHeap = findHeapPage(Address);
  return OnHeap ? pieceOf(wordIn(bitmapOf(OnHeap->Taint, Address), Address),
                          Address, abi::BytesPerWord, &OnHeap->Page)
                : Piece{nullptr, 0, 1, nullptr};
}

GPUTAINT_INLINE void logAccess(Region &R, bool Loads, uint64_t Site) {
  abi::Runtime &RT = *runtime();
  if (!loadRelaxed(&RT.SecretsLive))
    return;
  if (abi::Recent &Log = Loads ? R.Reads : R.Writes;
      !isLogged(Log) && isFirstToLog(Log))
    appendFlow(RT, Loads ? abi::Flow::Read : abi::Flow::Write, R.Node, Site);
  if (!Loads && !R.Guard)
    *slotOf(R.Open) = thisLaunch();
}

/// The general case, for the bytes in \p Range. It calls nothing and keeps few
/// values, since its registers count on top of every caller's. For the same
/// reason there is one for each kind of access.
template <bool MayBeOnChip, bool Loads, bool IsAligned>
GPUTAINT_OUTLINED static uint32_t search(const abi::Area *Areas,
                                         uint64_t Address, uint32_t Range,
                                         uint32_t Set, uint64_t Site) {
  if (!runtime() && !(MayBeOnChip && Areas))
    return 0;
  uint32_t Result = 0, Leaked = 0;
  Finding Kind = Loads ? Finding::Untracked : Finding::LeakToUnknown;
#pragma nounroll
  do {
    uint32_t Done = IsAligned ? 0 : __builtin_ctz(Range);
    bool OnChip =
        MayBeOnChip && (isLocal(Address + Done) || isShared(Address + Done));
    auto [Word, Bit, Count, R] = OnChip ? findOnChip(Areas, Address + Done)
                                        : findOffChip(Address + Done);
    uint32_t Own = IsAligned ? Range : Range & abi::lowBits(Count) << Done,
             New = Loads ? 0 : Set & Own;
    Range ^= Own;
    if (!Word) {
      Leaked |= Loads && OnChip ? Own : New;
      continue;
    }
    if (R && R->Guard && New) {
      uint32_t Caught =
          R->Guarded ? New & *wordIn(R->Guarded, Address + Done) >> Bit << Done
                     : New;
      Kind = Caught ? Finding(R->Guard) : Kind;
      Leaked |= Caught;
      Result |= R->Withholds ? Caught : 0;
      New &= ~Result;
    }
    uint32_t Old =
        updateWord(Word, New >> Done << Bit, Loads ? 0 : Own >> Done << Bit,
                   OnChip && isLocal(Address), R) >>
            Bit << Done &
        Own;
    Result |= Loads ? Old : 0;
    if (R && (Loads ? Old : New))
      logAccess(*R, Loads, Loads ? 0 : Site);
  } while (Range);
  abi::Runtime *RT = runtime();
  if (!Leaked || !RT || !loadRelaxed(&RT->SecretsLive))
    return Result;
  recordEvent(*RT, Kind, Site, Loads ? 0 : Address, Loads ? 0 : Leaked,
              !Loads && Result);
  return Loads ? Result | Leaked : Result;
}

/// The result is as for Place::access().
template <bool MayBeOnChip = true>
GPUTAINT_INLINE uint32_t accessAnywhere(const abi::Area *Areas, const Access &A,
                                        bool Loads) {
  uint32_t Range = Loads ? abi::lowBits(A.Size) : A.Set | A.Clear;
  auto Search = [&]<bool IsAligned>() __attribute__((always_inline)) {
    return Loads ? search<MayBeOnChip, true, IsAligned>(Areas, A.Address, Range,
                                                        0, A.Site)
                 : search<MayBeOnChip, false, IsAligned>(Areas, A.Address,
                                                         Range, A.Set, A.Site);
  };
  if (A.Align >= A.Size)
    return Search.template operator()<true>();
  return Range ? Search.template operator()<false>() : 0;
}

/// For an access that has missed its array. An event would need a call, and so
/// registers.
GPUTAINT_INLINE void noteStray(abi::Runtime &RT, bool Loads, uint64_t Site) {
  RT.Strays[Loads] = Site;
  *inGlobalMemory<uint32_t>(loadInvariant(RT.Doorbell)) = 1;
}

GPUTAINT_INLINE uint32_t accessOutsideArray(const Access &A, bool Loads) {
  abi::Runtime *RT = runtime();
  if (!RT || !(Loads ? loadRelaxed(&RT->SecretsLive) : A.Set))
    return 0;
  noteStray(*RT, Loads, A.Site);
  return abi::lowBits(A.Size);
}

/// What the pass knows of a pointer. Origin is a hint for Global, the array's
/// start for Shared and Local, and the chain of areas for Any.
struct Place {
  Space Kind;
  void *Origin;
  uint64_t Extent;
  uint32_t *Shadow;

  /// For a load, returns the taint. For a store, returns the
  /// bytes that are to arrive as zeros.
  GPUTAINT_INLINE uint32_t access(const Access &A, bool Loads) const {
    auto *Hint = static_cast<Region *>(Origin);
    auto Offset = uint32_t(A.Address - number(Origin));
    uint32_t Kept = Loads ? ~0U : 0;
    if (Kind == Space::Shared || Kind == Space::Local)
      return __builtin_expect(A.hasBitsIn(Offset, uint32_t(Extent)), true)
                 ? updateBits(Shadow + (Offset / abi::BytesPerWord), Offset, A,
                              Kind == Space::Local) &
                       Kept
                 : accessOutsideArray(A, Loads) & Kept;
    if (Kind == Space::Buffer && A.Address <= abi::UnknownAccess)
      return A.Address == abi::DroppedAccess
                 ? 0
                 : giveUp(A.Site) & abi::lowBits(A.Size) & Kept;
    if (Kind == Space::Global &&
        __builtin_expect(A.hasBitsIn(A.Address - loadInvariant(Hint->Begin),
                                     loadInvariant(Hint->Size)) &&
                             (!A.Set || isLogged(Hint->Open)),
                         true))
      return updateBitmap(loadInvariant(Hint->Shadow), A, Hint) & Kept;
    return Kind == Space::Any
               ? accessAnywhere(static_cast<abi::Area *>(Origin), A, Loads)
               : accessAnywhere<false>(nullptr, A, Loads);
  }

  GPUTAINT_INLINE uint32_t loadSeries(const Access &A, uint32_t Count,
                                      uint32_t Stride) const {
    auto *Hint = static_cast<Region *>(Origin);
    Access Whole{A.Address, ((Count - 1) * Stride) + A.Size, 1, 0, 0, A.Site};
    if (__builtin_expect(Whole.hasBitsIn(A.Address - loadInvariant(Hint->Begin),
                                         loadInvariant(Hint->Size)),
                         true))
      return readSeries(wordIn(loadInvariant(Hint->Shadow), A.Address),
                        A.Address, A.Size, Count, Stride, false);
    uint32_t Any = 0;
#pragma nounroll
    for (uint32_t I = 0; I < Count; ++I)
      Any |= accessAnywhere<false>(
          nullptr, {A.Address + (uint64_t(I) * Stride), A.Size, 1, 0, 0, 0},
          true);
    return Any;
  }
};

} // namespace gputaint::device

#endif
