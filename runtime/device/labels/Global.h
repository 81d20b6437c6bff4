//===- Global.h - Reads and writes the labels of global memory --*- C++ -*-===//
//
// This is the form with labels. A load looks its page up, and then reads as
// many bytes of labels as the program reads of data. A store reads the old
// labels in the same way, and usually finds that they are already right. If
// not, and the block has no guard, it overwrites them. Every other store takes
// the cold path, storePartByPart().
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LABELS_GLOBAL_H
#define GPUTAINT_RUNTIME_DEVICE_LABELS_GLOBAL_H

#include "runtime/device/labels/Bytes.h"

namespace gputaint::device {

/// Returns whether the \p Bytes bytes at \p Address lie in one page.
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

/// Implements LoadSeries in DeviceCalls.def. The loads nearly always lie in one
/// page, and then share one look-up.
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

/// What the guards have decided about the parts of a store so far.
struct GuardOutcome {
  /// Masks of the store's bytes that have leaked, and that must be withheld.
  uint32_t Leaked = 0, Withheld = 0;
  /// The abi::seenLabels() of the leak, and which of the store's events gets
  /// it.
  uint32_t Seen = 0, Event = 0;
};

/// Applies \p Guard to one part of a store, and adds the outcome to \p Result.
/// Labels that must not arrive are removed from \p Set. Bytes that must stay
/// secret are removed from \p Covered.
GPUTAINT_INLINE void applyGuard(uint32_t Guard, const Part &Each, uint32_t &Set,
                                uint32_t &Covered, GuardOutcome &Result) {
  uint64_t Patterns = link().GuardPatterns, Address = Each.Bytes.Address;
  // The registers that this rare path needs are added to the program's own. To
  // need few, it reads each field of the guard only when it is used, which the
  // volatile enforces.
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

/// The cold path, which can handle any store. Returns a mask of the bytes that
/// must be withheld.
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

/// The cold path for stores with AccessFlags::SharesColdPath. \p Shape packs
/// the store's size, alignment, flags and covered bytes, so that each caller
/// passes one constant. \p Leaks is half an address; see eventsAt().
GPUTAINT_OUTLINED static uint32_t storeOutlined(uint64_t Address, Taints Set,
                                                uint64_t Shape, uint32_t Leaks,
                                                uint32_t Origin) {
  return storePartByPart({Address, uint8_t(Shape), uint8_t(Shape >> 8),
                          uint16_t(Shape >> 16) | AccessFlags::MapMayGrow},
                         {Set, uint32_t(Shape >> 32), eventsAt(Leaks), Origin});
}

/// Handles the common stores: those that change no label, and those that
/// overwrite unguarded memory. Returns false, having done nothing, for any
/// other.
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

/// Updates the map for a store, and returns a mask of the bytes to withhold.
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
