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
  return reinterpret_cast<abi::Runtime *>(
      loadInvariant(*(const uint64_t *)&__gputaint_module.Runtime));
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
    uint64_t Index = (Address >> abi::DirectoryShift[Level + 1]) %
                     abi::directoryEntries(Level);
    Entry = inGlobalMemory<const uint64_t>(Entry - abi::ChildTable)[Index];
    if (!(Entry & abi::ChildTable))
      break;
  }
  return Entry ? reinterpret_cast<Region *>(Entry) : None;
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
    uint64_t Owner = 0;
    __atomic_compare_exchange_n(&Entry->Page.Begin, &Owner, Takes ? Begin : 0,
                                false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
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

  GPUTAINT_INLINE bool within(uint64_t Begin, uint64_t Extent) const {
    return Address - Begin < Extent && Size <= Extent - (Address - Begin);
  }
};

/// Writes only what changes, and atomically unless the word is \p Private:
/// neighbouring bytes belong to other threads. Returns the former word.
GPUTAINT_INLINE uint32_t updateWord(uint32_t *Word, uint32_t Set,
                                    uint32_t Clear, bool Private,
                                    const Region *In) {
  uint32_t Old = Private ? *Word : loadRelaxed(Word);
  if (Private) {
    if (Set | Clear)
      *Word = (Old & ~Clear) | Set;
    return Old;
  }
  if (Set & ~Old)
    __atomic_fetch_or(Word, Set, __ATOMIC_RELAXED);
  if (Clear & Old && !(In && In->StaysSecret))
    __atomic_fetch_and(Word, ~Clear, __ATOMIC_RELAXED);
  return Old;
}

/// Applies \p A to the bits from \p Bit on, and returns what they were.
GPUTAINT_INLINE uint32_t updateBits(uint32_t *Word, uint32_t Bit,
                                    const Access &A, bool Private,
                                    const Region *In = nullptr) {
  uint32_t Old =
      updateWord(Word, A.Set << Bit, A.Clear << Bit, Private, In) >> Bit;
  if (A.Align < A.Size && Bit + A.Size > 32)
    Old |= updateWord(Word + 1, A.Set >> (32 - Bit), A.Clear >> (32 - Bit),
                      Private, In)
           << (32 - Bit);
  return Old & abi::lowBits(A.Size);
}

GPUTAINT_INLINE uint32_t updateBitmap(uint64_t Bitmap, const Access &A,
                                      const Region *In = nullptr) {
  return updateBits(
      inGlobalMemory<uint32_t>(Bitmap + abi::wordOffset(A.Address)),
      A.Address % abi::BytesPerWord, A, false, In);
}

GPUTAINT_INLINE uint32_t updateArray(uint64_t Begin, uint32_t *Shadow,
                                     const Access &A, bool Private) {
  auto Offset = uint32_t(A.Address - Begin);
  return updateBits(Shadow + (Offset / abi::BytesPerWord),
                    Offset % abi::BytesPerWord, A, Private);
}

/// \p A lies in \p R, which has no guard or is only read.
GPUTAINT_INLINE uint32_t updateRegion(Region *R, const Access &A) {
  uint32_t Old = updateBitmap(loadInvariant(R->Shadow), A, R);
  if (A.Set)
    log(R->Writes, abi::Flow::Write, R->Node, A.Site);
  return Old;
}

GPUTAINT_INLINE uint32_t accessOutsideArray(const Access &A) {
  if (A.Set)
    report(Finding::LeakToUnknown, A.Site, 0, A.Set);
  return A.Set | A.Clear ? 0 : giveUp(A.Site) & abi::lowBits(A.Size);
}

/// Returns false if no one region or area holds all of \p A. \p Result is as
/// for Place::access().
GPUTAINT_INLINE bool searchAndUpdate(const abi::Area *Areas, Access A,
                                     uint32_t &Result) {
  bool Private = isLocal(A.Address), Loads = !(A.Set | A.Clear);
  if (Private || isShared(A.Address)) {
    while (Areas && !(Areas->Shadow && A.within(Areas->Begin, Areas->Size)))
      Areas = Areas->Next;
    uint32_t Old =
        Areas ? updateArray(Areas->Begin, Areas->Shadow, A, Private) : 0;
    Result = Loads ? Old : 0;
    return Areas != nullptr;
  }
  Region *R = findRegion(A.Address);
  if (abi::HeapPage *OnHeap = R->Size ? nullptr : findHeapPage(A.Address)) {
    if (!A.within(A.Address & -abi::HeapPage::Bytes, abi::HeapPage::Bytes))
      return false;
    uint32_t Old = updateBitmap(bitmapOf(OnHeap->Taint, A.Address), A);
    if (Loads ? Old : A.Set)
      log(Loads ? OnHeap->Page.Reads : OnHeap->Page.Writes,
          Loads ? abi::Flow::Read : abi::Flow::Write, OnHeap->Page.Node,
          A.Site);
    Result = Loads ? Old : 0;
    return true;
  }
  if (!A.within(R->Begin, R->Size))
    return false;
  uint32_t Leaked = R->Guard ? A.Set : 0;
  if (Leaked && R->Guarded)
    Leaked &= updateBitmap(R->Guarded, {A.Address, A.Size, 1, 0, 0, 0});
  if (Leaked)
    report(Finding(R->Guard), A.Site, A.Address, Leaked, R->Withholds);
  uint32_t Withheld = R->Withholds ? Leaked : 0;
  A.Set &= ~Withheld;
  uint32_t Old = updateRegion(R, A);
  if (Loads && Old)
    log(R->Reads, abi::Flow::Read, R->Node, 0);
  Result = Loads ? Old : Withheld;
  return true;
}

/// The general case. What straddles the end of a region goes byte by byte.
GPUTAINT_OUTLINED static uint32_t
accessAnywhere(const abi::Area *Areas, uint64_t Address, uint32_t Size,
               uint32_t Set, uint32_t Clear, uint64_t Site) {
  uint32_t Result = 0, Missed = 0;
#pragma nounroll
  for (uint32_t Done = 0, Step = Size; Done < Size;) {
    uint32_t Mask = abi::lowBits(Step), Own = 0;
    bool Found = searchAndUpdate(Areas,
                                 {Address + Done, Step, 1, Set >> Done & Mask,
                                  Clear >> Done & Mask, Site},
                                 Own);
    if (!Found && Step > 1) {
      Step = 1;
      continue;
    }
    Missed |= Found ? 0 : Mask << Done;
    Result |= Own << Done;
    Done += Step;
  }
  if (Set & Missed)
    report(Finding::LeakToUnknown, Site, Address, Set & Missed);
  else if (Missed && !(Set | Clear) && (isLocal(Address) || isShared(Address)))
    Result |= giveUp(Site) & Missed;
  return Result;
}

/// What the pass knows of a pointer. Origin is a hint for Global, the array's
/// start for Shared and Local, and the chain of areas for Any.
struct Place {
  Space Kind;
  void *Origin;
  uint64_t Extent;
  uint32_t *Shadow;

  /// For a load, returns the taint. For a store, its part within A.Set is the
  /// bytes that are to arrive as zeros.
  GPUTAINT_INLINE uint32_t access(const Access &A) const {
    if (Kind == Space::Shared || Kind == Space::Local) {
      auto Begin = reinterpret_cast<uint64_t>(Origin);
      return __builtin_expect(A.within(Begin, Extent), true)
                 ? updateArray(Begin, Shadow, A, Kind == Space::Local) & ~A.Set
                 : accessOutsideArray(A) & ~A.Set;
    }
    if (Kind == Space::Buffer && A.Address <= abi::UnknownAccess)
      return A.Address == abi::DroppedAccess
                 ? 0
                 : giveUp(A.Site) & abi::lowBits(A.Size) & ~A.Set;
    if (Kind == Space::Global) {
      auto *Hint = static_cast<Region *>(Origin);
      if (__builtin_expect(
              A.within(loadInvariant(Hint->Begin), loadInvariant(Hint->Size)) &&
                  !(A.Set && loadInvariant(Hint->Guard)),
              true))
        return updateRegion(Hint, A) & ~A.Set;
    }
    return accessAnywhere(Kind == Space::Any ? static_cast<abi::Area *>(Origin)
                                             : nullptr,
                          A.Address, A.Size, A.Set, A.Clear, A.Site);
  }

  GPUTAINT_INLINE void fence() const {
    if (Kind == Space::Shared)
      blockFence();
    else if (Kind != Space::Local)
      deviceFence();
  }
};

} // namespace gputaint::device

#endif
