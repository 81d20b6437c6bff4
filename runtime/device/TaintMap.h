//===- TaintMap.h - Reads and writes taint bits -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_TAINTMAP_H
#define GPUTAINT_RUNTIME_DEVICE_TAINTMAP_H

#include "runtime/device/Events.h"

/// The pass defines it in each module.
extern "C" __attribute__((visibility("default"))) GPUTAINT_GLOBAL const
    gputaint::abi::ModuleLink __gputaint_module;

namespace gputaint::device {

using abi::Finding;
using abi::Region;
using abi::Space;

/// Null if no runtime is attached.
GPUTAINT_INLINE abi::Runtime *runtime() {
  return reinterpret_cast<abi::Runtime *>(
      loadInvariant(*(const uint64_t *)&__gputaint_module.Runtime));
}

GPUTAINT_OUTLINED static void report(Finding Kind, uint64_t Site,
                                     uint64_t Address, uint64_t Bytes) {
  if (abi::Runtime *RT = runtime())
    recordEvent(*RT, Kind, Site, Address, Bytes);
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
                                    uint32_t Clear, bool Private) {
  uint32_t Old = Private ? *Word : loadRelaxed(Word);
  if (Private) {
    if (Set | Clear)
      *Word = (Old & ~Clear) | Set;
    return Old;
  }
  if (Set & ~Old)
    __atomic_fetch_or(Word, Set, __ATOMIC_RELAXED);
  if (Clear & Old)
    __atomic_fetch_and(Word, ~Clear, __ATOMIC_RELAXED);
  return Old;
}

/// Applies \p A to the bits from \p Bit on, and returns what they were.
GPUTAINT_INLINE uint32_t updateBits(uint32_t *Word, uint32_t Bit,
                                    const Access &A, bool Private) {
  uint32_t Old = updateWord(Word, A.Set << Bit, A.Clear << Bit, Private) >> Bit;
  if (A.Align < A.Size && Bit + A.Size > 32)
    Old |= updateWord(Word + 1, A.Set >> (32 - Bit), A.Clear >> (32 - Bit),
                      Private)
           << (32 - Bit);
  return Old & abi::lowBits(A.Size);
}

GPUTAINT_INLINE uint32_t updateBitmap(uint64_t Bitmap, const Access &A) {
  return updateBits(
      inGlobalMemory<uint32_t>(Bitmap + abi::wordOffset(A.Address)),
      A.Address % abi::BytesPerWord, A, false);
}

GPUTAINT_INLINE uint32_t updateArray(uint64_t Begin, uint32_t *Shadow,
                                     const Access &A, bool Private) {
  auto Offset = uint32_t(A.Address - Begin);
  return updateBits(Shadow + (Offset / abi::BytesPerWord),
                    Offset % abi::BytesPerWord, A, Private);
}

/// \p A lies in \p R, which has no guard or is only read.
GPUTAINT_INLINE uint32_t updateRegion(Region *R, const Access &A) {
  uint32_t Old = updateBitmap(loadInvariant(R->Shadow), A);
  auto *First =
      inGlobalMemory<uint64_t>(reinterpret_cast<uint64_t>(&R->FirstStore));
  if (A.Set && !loadRelaxed(First))
    __atomic_store_n(First, A.Site, __ATOMIC_RELAXED);
  return Old;
}

GPUTAINT_INLINE uint32_t accessOutsideArray(const Access &A) {
  if (A.Set)
    report(Finding::LeakToUnknown, A.Site, 0, __builtin_popcount(A.Set));
  return A.Set | A.Clear ? 0 : giveUp(A.Site) & abi::lowBits(A.Size);
}

/// Returns false if no one region or area holds all of \p A.
GPUTAINT_INLINE bool searchAndUpdate(const abi::Area *Areas, const Access &A,
                                     uint32_t &Old) {
  bool Private = isLocal(A.Address);
  if (Private || isShared(A.Address)) {
    while (Areas && !A.within(Areas->Begin, Areas->Size))
      Areas = Areas->Next;
    if (Areas)
      Old = updateArray(Areas->Begin, Areas->Shadow, A, Private);
    return Areas != nullptr;
  }
  Region *R = findRegion(A.Address);
  if (!A.within(R->Begin, R->Size))
    return false;
  Old = updateRegion(R, A);
  if (!A.Set || !R->Guard)
    return true;
  uint32_t Leaked = A.Set;
  if (R->Guarded)
    Leaked &= updateBitmap(R->Guarded, {A.Address, A.Size, 1, 0, 0, 0});
  if (Leaked)
    report(Finding(R->Guard), A.Site, A.Address, __builtin_popcount(Leaked));
  return true;
}

/// The general case. What straddles the end of a region goes byte by byte.
GPUTAINT_OUTLINED static uint32_t
accessAnywhere(const abi::Area *Areas, uint64_t Address, uint32_t Size,
               uint32_t Set, uint32_t Clear, uint64_t Site) {
  uint32_t Result = 0, Missed = 0;
#pragma nounroll
  for (uint32_t Done = 0, Step = Size; Done < Size;) {
    uint32_t Mask = abi::lowBits(Step), Old = 0;
    Access Part{Address + Done,       Step, 1, Set >> Done & Mask,
                Clear >> Done & Mask, Site};
    bool Found = searchAndUpdate(Areas, Part, Old);
    if (!Found && Step > 1) {
      Step = 1;
      continue;
    }
    Missed |= Found ? 0 : Mask << Done;
    Result |= Old << Done;
    Done += Step;
  }
  if (Set & Missed)
    report(Finding::LeakToUnknown, Site, Address,
           __builtin_popcount(Set & Missed));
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

  GPUTAINT_INLINE uint32_t access(const Access &A) const {
    if (Kind == Space::Shared || Kind == Space::Local) {
      auto Begin = reinterpret_cast<uint64_t>(Origin);
      return __builtin_expect(A.within(Begin, Extent), true)
                 ? updateArray(Begin, Shadow, A, Kind == Space::Local)
                 : accessOutsideArray(A);
    }
    if (Kind == Space::Buffer && A.Address <= abi::UnknownAccess)
      return A.Address == abi::DroppedAccess
                 ? 0
                 : giveUp(A.Site) & abi::lowBits(A.Size);
    if (Kind == Space::Global) {
      auto *Hint = static_cast<Region *>(Origin);
      if (__builtin_expect(
              A.within(loadInvariant(Hint->Begin), loadInvariant(Hint->Size)) &&
                  !(A.Set && loadInvariant(Hint->Guard)),
              true))
        return updateRegion(Hint, A);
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
