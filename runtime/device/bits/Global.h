//===- Global.h - Reads and writes the taint of global memory ---*- C++ -*-===//
//
// This is the form with one bit for each byte. A load looks its word up, and
// shifts its bits down. A store reads the old bits in the same way, and usually
// finds that they are already right. Only otherwise does it take the cold path,
// changeWord(), which updates the bits and applies the guard.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_BITS_GLOBAL_H
#define GPUTAINT_RUNTIME_DEVICE_BITS_GLOBAL_H

#include "runtime/device/Access.h"

namespace gputaint::device {

/// Reads a word of the map for the access \p A. Other threads may be changing
/// the word's other bits, but the accessed bits change only when the program's
/// own bytes do. So a plain load is usually enough, and the back end is free to
/// issue it together with the program's.
GPUTAINT_INLINE uint32_t readWord(const Access &A, const uint32_t *Word) {
  return A.has(AccessFlags::Uncached) ? loadRelaxed(Word) : *Word;
}

GPUTAINT_INLINE uint32_t loadGlobal(const Access &A) {
  uint64_t Last = A.Address + A.Size - 1;
  uint32_t Low = readWord(A, wordOf(entryFor(A, A.Address), A.Address));
  uint32_t High =
      A.isAligned() ? Low : readWord(A, wordOf(entryFor(A, Last), Last));
  return __builtin_elementwise_fshr(High, Low, uint32_t(A.Address)) &
         abi::lowBits(A.Size);
}

/// Implements LoadSeries in DeviceCalls.def. The loads nearly always lie in one
/// page, and then share one look-up.
GPUTAINT_INLINE uint32_t loadSeries(const Access &First, uint32_t Count,
                                    uint32_t Stride) {
  auto Low = uint32_t(First.Address);
  uint32_t Any = 0;
  if (__builtin_expect((Low % abi::PageBytes) + uint64_t((Count - 1) * Stride) <
                           abi::PageBytes,
                       true)) {
    const uint32_t *Word = wordOf(entryFor(First, First.Address), Low);
#pragma unroll
    for (uint32_t I = 0; I < abi::MaxSeries;
         ++I, Word += Stride / abi::BytesPerWord)
      if (I < Count)
        Any |= *Word;
  } else {
    uint64_t Address = First.Address;
#pragma nounroll
    for (uint32_t I = 0; I < Count; ++I, Address += Stride)
      Any |= *wordOf(entryFor(First, Address), Address);
  }
  return rotateRight(Any, Low) & abi::lowBits(First.Size);
}

/// The word of the map that holds the taint of Address, and its value, Old,
/// before the store.
struct MapWord {
  GPUTAINT_INLINE MapWord(const Access &A, uint64_t Address)
      : Address(Address), Entry(entryFor(A, Address)),
        Word(wordOf(Entry, Address)), Old(readWord(A, Word)) {}

  /// Returns a mask of the bytes whose taint \p U changes. The word is rotated
  /// and not shifted, because a rotation reduces its count modulo 32 at no
  /// cost.
  GPUTAINT_INLINE uint32_t changesBy(const Update &U) const {
    return (rotateRight(Old, Address) ^ U.Set) & (U.Covered | U.Set);
  }

  /// Sets \p Bits in the word, and notes the store's \p Origin. The update is
  /// atomic, because the word's other bits belong to other threads.
  GPUTAINT_INLINE void taint(uint32_t Bits, uint32_t Origin) const {
    setBits(Word, Bits);
    *originSlot(Entry, Address) = Origin;
  }

  uint64_t Address, Entry;
  uint32_t *Word, Old;
};

/// The cold path of a store, for the bytes whose taint is in the word \p At.
/// They start \p Done bytes into a stored value of \p Size bytes. Returns a
/// mask of those that must be withheld.
GPUTAINT_INLINE uint32_t changeWord(const MapWord &At, const Update &U,
                                    uint32_t Size, uint32_t Done) {
  auto Bit = uint32_t(At.Address);
  uint32_t Set = rotateLeft(U.Set, Bit), Guard = guardOf(At.Entry, At.Address),
           Changes = At.changesBy(U);
  // Most often a secret is spreading into ordinary memory.
  if (__builtin_expect(!(Changes & ~U.Set) && !(Guard && Set), true)) {
    if (Changes)
      At.taint(Set, U.Origin);
    return 0;
  }

  // The registers that this rare path needs are added to the program's own. To
  // need few, it reads each field of the guard only when it is used, which the
  // volatile enforces.
  const volatile abi::GuardWord &G =
      guardWordOf(link().GuardPatterns, Guard, At.Address);
  uint32_t Kept = Set & ~G.StayClean;
  if (Kept)
    At.taint(Kept, U.Origin);
  keepBits(At.Word, Kept | G.StaySecret | ~rotateLeft(U.Covered, Bit));
  uint32_t Leaked = U.Set & rotateRight(G.Reported, Bit),
           Withheld = U.Set & rotateRight(G.Withheld, Bit);
  if (U.Data)
    *U.Data = withhold(*U.Data, Size, Withheld << Done);
  if (Leaked)
    recordLeak(U.Leaks[Guard / abi::GuardPatterns], link().Doorbell, At.Address,
               Leaked, 0, U.Origin);
  return Withheld;
}

/// Element 0 is the mask of the withheld bytes. Element 1 is allBytesBut() of
/// that mask, which a caller can AND with the word that it stores.
using WithheldBytes = uint32_t __attribute__((vector_size(8)));

/// The cold path for stores with AccessFlags::SharesColdPath. It has many
/// callers, so it does as much as it can for them, and looks the word up again
/// to save them passing it. \p Leaks is half an address; see eventsAt().
GPUTAINT_OUTLINED static WithheldBytes
changeWordOutlined(uint64_t Address, uint32_t Set, uint32_t Covered,
                   uint32_t Leaks, uint32_t Origin) {
  Access UncachedByte{Address, 1, 1,
                      AccessFlags::Uncached | AccessFlags::MapMayGrow};
  uint32_t Withheld = changeWord({UncachedByte, Address},
                                 {Set, Covered, eventsAt(Leaks), Origin}, 0, 0);
  return WithheldBytes{Withheld, allBytesBut(Withheld)};
}

/// Applies \p U to the bytes of \p A, from offset \p Done on, whose taint lies
/// in one word. Returns a mask of those that must be withheld.
GPUTAINT_INLINE uint32_t storeInWord(const Access &A, uint32_t Done,
                                     const Update &U) {
  MapWord At(A, A.Address + Done);
  uint32_t IsChecked =
      A.has(AccessFlags::IsClean) ? 0 : uint32_t(At.Entry) & abi::AlwaysChecked;
  if (__builtin_expect(!(At.changesBy(U) | IsChecked), true))
    return 0;
  if (!A.has(AccessFlags::SharesColdPath))
    return changeWord(At, U, A.Size, Done);
  WithheldBytes Withheld = changeWordOutlined(
      At.Address, U.Set, U.Covered, uint32_t(addressOf(U.Leaks)), U.Origin);
  if (U.Data && A.Size <= sizeof(uint32_t) && A.isAligned())
    (*U.Data)[0] &= Withheld[1];
  else if (U.Data)
    *U.Data = withhold(*U.Data, A.Size, Withheld[0] << Done);
  return Withheld[0];
}

/// Updates the map for a store, and returns a mask of the bytes to withhold.
GPUTAINT_INLINE uint32_t storeGlobal(const Access &A, const Update &U) {
  if (A.isAligned())
    return storeInWord(A, 0, U);
  // An unaligned store may touch two words. A loop needs only one copy of the
  // code for both.
  uint32_t Withheld = 0, Done = 0;
#pragma nounroll
  do {
    uint32_t Bit = (uint32_t(A.Address) + Done) % abi::BytesPerWord,
             InThisWord = ~0U >> Bit;
    Withheld |=
        storeInWord(A, Done,
                    {U.Set >> Done & InThisWord, U.Covered >> Done & InThisWord,
                     U.Leaks, U.Origin, U.Data})
        << Done;
    Done += abi::BytesPerWord - Bit;
  } while (Done < A.Size);
  return Withheld;
}

/// Cleans the eight aligned bytes at \p Address, and returns their old taint.
GPUTAINT_INLINE Taints takeEightBytes(uint64_t Entry, uint64_t Address) {
  uint32_t *Word = wordOf(Entry, Address), Bit = Address % abi::BytesPerWord;
  uint32_t Tainted = loadRelaxed(Word) >> Bit & abi::lowBits(8);
  if (Tainted)
    __atomic_fetch_and(Word, ~(Tainted << Bit), __ATOMIC_RELAXED);
  return Tainted;
}

} // namespace gputaint::device

#endif
