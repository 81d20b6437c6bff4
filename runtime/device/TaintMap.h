//===- TaintMap.h - Reads and writes taint bits -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_TAINTMAP_H
#define GPUTAINT_RUNTIME_DEVICE_TAINTMAP_H

#include "runtime/device/Events.h"

/// The pass defines it in each module.
extern "C" __attribute__((visibility("default"))) GPUTAINT_GLOBAL const
    gputaint::abi::ModuleLink __gputaint_module;

namespace gputaint::device {

GPUTAINT_INLINE uint64_t number(const void *P) {
  return reinterpret_cast<uint64_t>(P);
}

using abi::Finding;
using abi::Region;
using abi::Space;

/// Null if no runtime is attached.
GPUTAINT_INLINE abi::Runtime *runtime() {
  return inGlobalMemory<abi::Runtime>(
      loadInvariant(*(const uint64_t *)&__gputaint_module.Runtime));
}

GPUTAINT_INLINE uint64_t linkState() {
  return loadInvariant(*(const uint64_t *)&__gputaint_module.State);
}

GPUTAINT_OUTLINED static void report(Finding Kind, uint64_t Site,
                                     uint64_t Address, uint32_t Mask,
                                     bool Withheld = false) {
  if (abi::Runtime *RT = runtime())
    recordEvent(*RT, Kind, Site, Address, Mask, Withheld);
}

GPUTAINT_OUTLINED static void logFirst(abi::Recent &Log, abi::Flow::KindTy Kind,
                                       uint64_t Subject, uint64_t Site) {
  abi::Runtime *RT = runtime();
  if (RT && isFirstToLog(Log) && loadRelaxed(&RT->SecretsLive))
    appendFlow(*RT, Kind, Subject, Site);
}

/// Logs the flow once in each launch.
GPUTAINT_INLINE void log(abi::Recent &Log, abi::Flow::KindTy Kind,
                         const uint64_t &Subject, uint64_t Site) {
  if (__builtin_expect(!isLogged(Log), false))
    logFirst(Log, Kind, Subject, Site);
}

GPUTAINT_INLINE bool withholds() {
  abi::Runtime *RT = runtime();
  return RT && RT->Withholds;
}

/// Rule 9. Returns the taint to assume: all, unless there is no secret at all.
GPUTAINT_INLINE uint32_t giveUp(uint64_t Site) {
  abi::Runtime *RT = runtime();
  if (!RT || !loadRelaxed(&RT->SecretsLive))
    return 0;
  report(Finding::Untracked, Site, 0, 0);
  return ~0U;
}

/// Stands for "no region", so that a hint is never null.
static GPUTAINT_GLOBAL const Region NoRegion = {};

GPUTAINT_INLINE Region *findRegion(uint64_t Address) {
  auto *None = const_cast<Region *>((const Region *)&NoRegion);
  abi::Runtime *RT = runtime();
  if (!RT || Address >> abi::DirectoryShift[0])
    return None;
  uint64_t Entry = reinterpret_cast<uint64_t>(RT->Directory) | abi::ChildTable;
#pragma unroll
  for (uint32_t Level = 0; Level < abi::DirectoryLevels; ++Level) {
    uint32_t Index = uint32_t(Address >> abi::DirectoryShift[Level + 1]) %
                     uint32_t(abi::directoryEntries(Level));
    Entry = inGlobalMemory<const uint64_t>(Entry - abi::ChildTable)[Index];
    if (!(Entry & abi::ChildTable))
      break;
  }
  return Entry ? inGlobalMemory<Region>(Entry) : None;
}

/// Null if the page has no entry. With \p Takes, only if the table is full.
GPUTAINT_INLINE abi::HeapPage *findHeapPage(uint64_t Address,
                                            bool Takes = false) {
  abi::Runtime *RT = runtime();
  uint64_t Begin = Address & -abi::HeapPage::Bytes;
  uint32_t Count = RT && Begin ? RT->HeapPages : 0;
#pragma nounroll
  for (uint32_t Probe = 0; Probe < Count; ++Probe) {
    abi::HeapPage *Entry =
        inGlobalMemory<abi::HeapPage>(RT->Heap) +
        ((uint32_t(Begin / abi::HeapPage::Bytes) + Probe) & (Count - 1));
    uint64_t Owner = *static_cast<volatile uint64_t *>(&Entry->Page.Begin);
    if (Takes && Owner == 0)
      __atomic_compare_exchange_n(&Entry->Page.Begin, &Owner, Begin, false,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (Owner == 0 || Owner == Begin)
      return Owner || Takes ? Entry : nullptr;
  }
  return nullptr;
}

/// Biases one of the bitmaps of the heap page that holds \p Address.
GPUTAINT_INLINE uint64_t bitmapOf(const uint32_t *Words, uint64_t Address) {
  return number(Words) - abi::wordOffset(Address & -abi::HeapPage::Bytes);
}

/// One access of up to 32 bytes. A load sets and clears nothing.
struct Access {
  uint64_t Address;
  uint32_t Size, Align;
  uint32_t Set, Clear;
  uint64_t Site;

  /// Whether its bits are in the range's bitmap. An aligned access has them in
  /// one word, so its first byte decides.
  template <typename T>
  GPUTAINT_INLINE bool hasBitsIn(T Offset, T Extent) const {
    return Offset < Extent && (Align >= Size || Size <= Extent - Offset);
  }
};

/// Makes the bits in \p Range those of \p Set. Writes only what changes, and
/// atomically unless the word is \p Private: neighbouring bytes belong to other
/// threads. Returns the former word.
GPUTAINT_INLINE uint32_t updateWord(uint32_t *Word, uint32_t Set,
                                    uint32_t Range, bool Private,
                                    const Region *In) {
  uint32_t Old = Private ? *Word : loadRelaxed(Word),
           Changes = (Old ^ Set) & Range;
  if (Private && Range) {
    *Word = Old ^ Changes;
  } else if (Changes) {
    if (Changes & Set)
      __atomic_fetch_or(Word, Set, __ATOMIC_RELAXED);
    if (Changes & Old && !(In && In->StaysSecret))
      __atomic_fetch_and(Word, Set | ~Range, __ATOMIC_RELAXED);
  }
  return Old;
}

/// Applies \p A to the bits from \p Bit on, and returns what they were. A
/// rotation takes \p Bit modulo 32 for free.
GPUTAINT_INLINE uint32_t updateBits(uint32_t *Word, uint32_t Bit,
                                    const Access &A, bool Private,
                                    const Region *In = nullptr) {
  uint32_t Range = A.Set | A.Clear;
  if (A.Align >= A.Size)
    return __builtin_rotateright32(
               updateWord(Word, __builtin_rotateleft32(A.Set, Bit),
                          __builtin_rotateleft32(Range, Bit), Private, In),
               Bit) &
           abi::lowBits(A.Size);
  Bit %= abi::BytesPerWord;
  uint32_t Old =
      updateWord(Word, A.Set << Bit, Range << Bit, Private, In) >> Bit;
  if (Bit + A.Size > 32)
    Old |= updateWord(Word + 1, A.Set >> (32 - Bit), Range >> (32 - Bit),
                      Private, In)
           << (32 - Bit);
  return Old & abi::lowBits(A.Size);
}

GPUTAINT_INLINE uint32_t *wordIn(uint64_t Bitmap, uint64_t Address) {
  return inGlobalMemory<uint32_t>(Bitmap) + (Address / abi::BytesPerWord);
}

GPUTAINT_INLINE uint32_t updateBitmap(uint64_t Bitmap, const Access &A,
                                      const Region *In = nullptr) {
  return updateBits(wordIn(Bitmap, A.Address), A.Address, A, false, In);
}

/// The loads are aligned, and \p Stride is whole words.
GPUTAINT_INLINE uint32_t readSeries(const uint32_t *Word, uint32_t Bit,
                                    uint32_t Size, uint32_t Count,
                                    uint32_t Stride, bool Private) {
  uint32_t Any = 0;
#pragma unroll
  for (uint32_t I = 0; I < abi::MaxSeries;
       ++I, Word += Stride / abi::BytesPerWord)
    if (I < Count)
      Any |= Private ? *Word : loadRelaxed(Word);
  return __builtin_rotateright32(Any, Bit) & abi::lowBits(Size);
}

} // namespace gputaint::device

#endif
