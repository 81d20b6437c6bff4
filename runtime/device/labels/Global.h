//===- Global.h - Reads and writes the labels of global memory --*- C++ -*-===//
//
// This is the form with labels. A load is a look-up, and a load as wide as the
// program's own. A store reads the old labels in the same way, and usually
// finds that they are the ones it wants. If not, it looks at the block's guard,
// and in ordinary memory stores the new ones. All else is on a cold branch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LABELS_GLOBAL_H
#define GPUTAINT_RUNTIME_DEVICE_LABELS_GLOBAL_H

#include "runtime/device/labels/Bytes.h"

namespace gputaint::device {

/// Whether \p Bytes bytes from \p Address on lie in one page.
GPUTAINT_INLINE bool areInOnePage(uint64_t Address, uint32_t Bytes) {
  return __builtin_expect(uint32_t(Address) % uint32_t(abi::PageBytes) <=
                              uint32_t(abi::PageBytes) - Bytes,
                          true);
}

GPUTAINT_INLINE Taints loadInOnePage(const Access &A) {
  return readLabels(labelsOf(entryFor(A, A.Address), A.Address), A);
}

GPUTAINT_INLINE Taints loadGlobal(const Access &A) {
  if (A.isAligned() || areInOnePage(A.Address, A.Size))
    return loadInOnePage(A);
  Taints All{};
#pragma nounroll
  for (uint32_t Rest = A.Size; Rest != 0; --Rest)
    All =
        movedUp(All, 1) | loadInOnePage({A.Address + Rest - 1, 1, 1, A.Flags});
  return All;
}

/// See LoadSeries in DeviceCalls.def. Nearly always one page holds them all.
GPUTAINT_INLINE Taints loadSeries(const Access &First, uint32_t Count,
                                  uint32_t Stride) {
  Taints Any{};
  if (areInOnePage(First.Address, ((Count - 1) * Stride) + First.Size)) {
    const uint8_t *Labels =
        labelsOf(entryFor(First, First.Address), First.Address);
#pragma unroll
    for (uint32_t I = 0; I < abi::MaxSeries; ++I, Labels += Stride)
      if (I < Count)
        Any |= readLabels(Labels, First);
  } else {
    Access Next = First;
#pragma nounroll
    for (uint32_t I = 0; I < Count; ++I, Next.Address += Stride)
      Any |= loadInOnePage(Next);
  }
  return Any;
}

/// What the guards have made of a store so far.
struct GuardOutcome {
  /// Masks of the store's bytes.
  uint32_t Leaked = 0, Withheld = 0;
  /// An abi::seenLabels(), and the index of the event that is to get it.
  uint32_t Seen = 0, Event = 0;
};

/// Applies the guard \p Guard to one part of a store. It takes from \p Set what
/// must not arrive, and from \p Covered what must stay.
GPUTAINT_INLINE void applyGuard(uint32_t Guard, const Part &Each, uint32_t &Set,
                                uint32_t &Covered, GuardOutcome &Result) {
  uint64_t Patterns = link().GuardPatterns, Address = Each.Bytes.Address;
  // The registers of this rare path count on top of the program's. So it reads
  // each part of the guard when it is needed.
  const volatile abi::GuardWord &G = guardWordOf(Patterns, Guard, Address);
  auto Bit = uint32_t(Address);
  Covered &= ~rotateRight(G.StaySecret, Bit);
  if (Each.Bytes.has(AccessFlags::OnlyCleans))
    return;
  uint32_t Allowed = readLabels(allowedLabelsOf(Patterns, Guard, Address),
                                {0, Each.Bytes.Size, Each.Bytes.Size, 0})[0],
           ForeignLabels = abi::foreignLabels(Set, Allowed),
           Foreign = taintedBytes(ForeignLabels),
           Leaked = Foreign & rotateRight(G.Reported, Bit);
  if (Leaked) {
    uint32_t Arrived = Set & ~allBytesBut(Leaked);
    Allowed &= ~allBytesBut(Leaked);
    Result.Leaked |= Leaked << Each.Done;
    Result.Seen |= abi::seenLabels(
        labelsIn(Arrived), Allowed ? labelsIn(ForeignLabels & Arrived) : 0,
        labelsIn(Allowed));
    Result.Event = __builtin_elementwise_max(
        Result.Event,
        Allowed ? abi::LeakToOtherEvent : Guard / abi::GuardPatterns);
  }
  Result.Withheld |= (Foreign & rotateRight(G.Withheld, Bit)) << Each.Done;
  Set &= allBytesBut(Foreign & rotateRight(G.StayClean, Bit));
}

/// This is the cold path, which can do any store. Returns the bytes that are to
/// be withheld.
GPUTAINT_INLINE uint32_t storePartByPart(const Access &A, const Update &U) {
  GuardOutcome Result;
  Part Each(A, U.Set, U.Covered);
#pragma nounroll
  do {
    uint64_t Address = Each.Bytes.Address, Entry = entryFor(A, Address);
    uint32_t Set = Each.set(), Covered = Each.covered();
    if (uint32_t Guard = guardOf(Entry, Address))
      applyGuard(Guard, Each, Set, Covered, Result);
    uint8_t *At = labelsOf(Entry, Address);
    if (Each.change(At, readLabels(At, Each.Bytes)[0], Set, Covered))
      *originSlot(Entry, Address) = U.Origin;
  } while (Each.advance());
  if (Result.Leaked)
    recordLeak(U.Leaks[Result.Event], link().Doorbell, A.Address, Result.Leaked,
               Result.Seen, U.Origin);
  return Result.Withheld;
}

/// See AccessFlags::SharesColdPath. \p Shape has the store's size, its
/// alignment, its flags and its covered bytes, so that a caller passes one
/// constant. See eventsAt() for \p Leaks.
GPUTAINT_OUTLINED static uint32_t storeOutlined(uint64_t Address, Taints Set,
                                                uint64_t Shape, uint32_t Leaks,
                                                uint32_t Origin) {
  return storePartByPart({Address, uint8_t(Shape), uint8_t(Shape >> 8),
                          uint16_t(Shape >> 16) | AccessFlags::MapMayGrow},
                         {Set, uint32_t(Shape >> 32), eventsAt(Leaks), Origin});
}

/// Returns whether it has done the whole store, as it can for most.
GPUTAINT_INLINE bool storeQuickly(const Access &A, const Update &U) {
  if (!A.isAligned() && !areInOnePage(A.Address, A.Size))
    return false;
  uint64_t Entry = entryFor(A, A.Address);
  uint8_t *At = labelsOf(Entry, A.Address);
  Taints Old = readLabels(At, A), New = U.Set | without(Old, U.Covered);
  uint32_t IsChecked =
      A.has(AccessFlags::IsClean) ? 0 : uint32_t(Entry) & abi::AlwaysChecked;
  if (__builtin_expect(!(join(Old ^ New) | IsChecked), true))
    return true;
  // Otherwise a secret is most often spreading into ordinary memory.
  if (!A.isAligned() || !overwrites(A, U.Covered) ||
      __builtin_expect(guardOf(Entry, A.Address) != 0, false))
    return false;
  writeLabels(At, A, U.Set);
  if (join(U.Set & ~Old))
    *originSlot(Entry, A.Address) = U.Origin;
  return true;
}

/// Returns the bytes that are to arrive as zeros.
GPUTAINT_INLINE uint32_t storeGlobal(const Access &A, const Update &U) {
  if (__builtin_expect(storeQuickly(A, U), true))
    return 0;
  uint32_t Withheld =
      A.has(AccessFlags::SharesColdPath)
          ? storeOutlined(A.Address, U.Set,
                          A.Size | smaller(A.Align, abi::MaxAccessBytes) << 8 |
                              A.Flags << 16 | uint64_t(U.Covered) << 32,
                          uint32_t(addressOf(U.Leaks)), U.Origin)
          : storePartByPart(A, U);
  if (U.Data)
    *U.Data = withhold(*U.Data, A.Size, Withheld);
  return Withheld;
}

/// Cleans the eight aligned bytes at \p Address, and returns their old taint.
GPUTAINT_INLINE Taints takeEightBytes(uint64_t Entry, uint64_t Address) {
  Access Bytes{Address, 8, 8, AccessFlags::Uncached};
  Taints Old = readLabels(labelsOf(Entry, Address), Bytes);
  if (join(Old))
    writeLabels(labelsOf(Entry, Address), Bytes, Taints{});
  return Old;
}

} // namespace gputaint::device

#endif
