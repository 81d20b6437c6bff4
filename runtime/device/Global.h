//===- Global.h - Reads and writes the taint of global memory ---*- C++ -*-===//
//
// A load is a look-up and a shift. A store reads the old bits in the same way,
// and usually finds that they are the ones it wants. All else is on a cold
// branch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_GLOBAL_H
#define GPUTAINT_RUNTIME_DEVICE_GLOBAL_H

#include "common/abi/DeviceCalls.h"
#include "runtime/device/Events.h"
#include "runtime/device/Lookup.h"

namespace gputaint::device {

using abi::AccessFlags;

/// What a load and a store both say of themselves; see DeviceCalls.def.
struct Access {
  uint64_t Address;
  uint32_t Size, Align, Flags;

  GPUTAINT_INLINE bool has(uint32_t Flag) const { return (Flags & Flag) != 0; }
  /// The bits of an aligned access never span two words of a bitmap.
  GPUTAINT_INLINE bool isAligned() const { return Align >= Size; }
};

/// What a store does to the taint of its bytes; see DeviceCalls.def.
struct Update {
  uint32_t Set, Covered;
  abi::Event *Leaks;
  uint32_t Origin;
};

GPUTAINT_INLINE uint64_t entryFor(const Access &A, uint64_t Address) {
  return entryOf(link().Tables, Address, A.has(AccessFlags::MapMayGrow));
}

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

/// Applies \p U to bytes from \p Address on that share one word. Returns those
/// that are to be withheld. A rotation takes its count modulo 32 for free.
GPUTAINT_INLINE uint32_t storeInWord(const Access &A, uint64_t Address,
                                     const Update &U) {
  uint64_t Entry = entryFor(A, Address);
  uint32_t *Word = wordOf(Entry, Address), Old = readWord(A, Word);
  auto Bit = uint32_t(Address);
  uint32_t Changes =
      (__builtin_rotateright32(Old, Bit) ^ U.Set) & (U.Covered | U.Set);
  uint32_t IsChecked =
      A.has(AccessFlags::IsClean) ? 0 : uint32_t(Entry) & abi::AlwaysChecked;
  if (__builtin_expect(!(Changes | IsChecked), true))
    return 0;

  uint32_t Set = __builtin_rotateleft32(U.Set, Bit),
           Covered = __builtin_rotateleft32(U.Covered, Bit), Withheld = 0;
  if (uint32_t Guard = guardOf(Entry, Address);
      __builtin_expect(Guard != 0, false)) {
    abi::GuardWord G = guardWordOf(link().GuardPatterns, Guard, Address);
    uint32_t Leaked = __builtin_rotateright32(Set & G.Reported, Bit);
    Withheld = __builtin_rotateright32(Set & G.Withheld, Bit);
    Set &= ~G.StayClean;
    Covered &= ~G.StaySecret;
    if (Leaked)
      recordLeak(U.Leaks[Guard / abi::GuardPatterns], link().Doorbell, Address,
                 Leaked, U.Origin);
  }
  // The word's other bits belong to other threads.
  if (Set & ~Old) {
    __atomic_fetch_or(Word, Set, __ATOMIC_RELAXED);
    *originSlot(Entry, Address) = U.Origin;
  }
  if (Old & Covered & ~Set)
    __atomic_fetch_and(Word, Set | ~Covered, __ATOMIC_RELAXED);
  return Withheld;
}

/// Returns the bytes that are to arrive as zeros.
GPUTAINT_INLINE uint32_t storeGlobal(const Access &A, const Update &U) {
  if (A.isAligned())
    return storeInWord(A, A.Address, U);
  // A loop keeps one copy of the code for the two words that it may touch.
  uint32_t Withheld = 0, Done = 0;
#pragma nounroll
  do {
    uint32_t Bit = (uint32_t(A.Address) + Done) % abi::BytesPerWord,
             Here = ~0U >> Bit;
    Withheld |= storeInWord(A, A.Address + Done,
                            {U.Set >> Done & Here, U.Covered >> Done & Here,
                             U.Leaks, U.Origin})
                << Done;
    Done += abi::BytesPerWord - Bit;
  } while (Done < A.Size);
  return Withheld;
}

} // namespace gputaint::device

#endif
