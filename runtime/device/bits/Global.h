//===- Global.h - Reads and writes the taint of global memory ---*- C++ -*-===//
//
// This is the form with one bit for each byte.
// A load is a look-up and a shift. A store reads the old bits in the same way,
// and usually finds that they are the ones it wants. All else is on a cold
// branch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_BITS_GLOBAL_H
#define GPUTAINT_RUNTIME_DEVICE_BITS_GLOBAL_H

#include "runtime/device/Access.h"

namespace gputaint::device {

/// Other threads may be changing the word's other bits, but the accessed ones
/// change only where the program's own bytes do. So a plain load is enough, and
/// the back end is free to issue it together with the program's.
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

/// See LoadSeries in DeviceCalls.def. Nearly always one page holds them all.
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

/// The word of the map that has the bits of some bytes, and what it held.
struct MapWord {
  GPUTAINT_INLINE MapWord(const Access &A, uint64_t Address)
      : Address(Address), Entry(entryFor(A, Address)),
        Word(wordOf(Entry, Address)), Old(readWord(A, Word)) {}

  /// Returns the bytes whose taint \p U changes. A rotation takes its count
  /// modulo 32 for free.
  GPUTAINT_INLINE uint32_t changesBy(const Update &U) const {
    return (rotateRight(Old, Address) ^ U.Set) & (U.Covered | U.Set);
  }

  /// The word's other bits belong to other threads, so this is atomic.
  GPUTAINT_INLINE void taint(uint32_t Bits, uint32_t Origin) const {
    setBits(Word, Bits);
    *originSlot(Entry, Address) = Origin;
  }

  uint64_t Address, Entry;
  uint32_t *Word, Old;
};

/// This is the cold path of a store, for bytes that share one word and lie
/// \p Done bytes into a value of \p Size. Returns those that are withheld.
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

  // The registers of this rare path count on top of the program's. So it does
  // one thing at a time, and reads each part of the guard when it is needed.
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

/// The bytes that are withheld, and allBytesBut() those.
using WithheldBytes = uint32_t __attribute__((vector_size(8)));

/// See AccessFlags::SharesColdPath. It does all that it can for its callers,
/// which are many. So it looks the word up again. See eventsAt() for \p Leaks.
GPUTAINT_OUTLINED static WithheldBytes
changeWordOutlined(uint64_t Address, uint32_t Set, uint32_t Covered,
                   uint32_t Leaks, uint32_t Origin) {
  Access UncachedByte{Address, 1, 1,
                      AccessFlags::Uncached | AccessFlags::MapMayGrow};
  uint32_t Withheld = changeWord({UncachedByte, Address},
                                 {Set, Covered, eventsAt(Leaks), Origin}, 0, 0);
  return WithheldBytes{Withheld, allBytesBut(Withheld)};
}

/// Applies \p U to bytes from \p Done on that share one word. Returns those
/// that are to be withheld.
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

/// Returns the bytes that are to arrive as zeros.
GPUTAINT_INLINE uint32_t storeGlobal(const Access &A, const Update &U) {
  if (A.isAligned())
    return storeInWord(A, 0, U);
  // A loop keeps one copy of the code for the two words that it may touch.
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
