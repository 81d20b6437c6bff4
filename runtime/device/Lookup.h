//===- Lookup.h - From an address to its place on the taint map -*- C++ -*-===//
//
// These functions do the address arithmetic for the map that
// common/abi/TaintMap.h describes. They run at every tracked access, so they
// are written to take few instructions and, where possible, 32-bit ones.
//
// The library that the pass links is built once for each layout, which is then
// MapLayout. The service kernel is built once and works on both, so it does not
// rely on MapLayout.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LOOKUP_H
#define GPUTAINT_RUNTIME_DEVICE_LOOKUP_H

#include "common/abi/Labels.h"
#include "common/abi/TaintMap.h"
#include "runtime/device/Platform.h"

namespace gputaint::device {

#ifdef GPUTAINT_LABELS
constexpr abi::Layout MapLayout = abi::WithLabels;
#else
constexpr abi::Layout MapLayout = abi::OneBit;
#endif

/// Returns the address of an element of an array that has \p Bytes bytes and is
/// aligned to that size. The low bits of \p Base, which may hold other facts,
/// are replaced by the bits of \p Offset that pick the element.
template <typename T, uint32_t Bytes>
GPUTAINT_INLINE T *elementOf(uint64_t Base, uint32_t Offset) {
  using Halves = uint32_t __attribute__((vector_size(8)));
  auto Address = __builtin_bit_cast(Halves, Base);
  Address[0] = mergeBits<Bytes - sizeof(T)>(Address[0], Offset);
  return inGlobalMemory<T>(__builtin_bit_cast(uint64_t, Address));
}

GPUTAINT_INLINE uint64_t *entrySlot(const uint64_t *Tables, uint64_t Address) {
  auto Low = uint32_t(Address), High = uint32_t(Address >> 32);
  return elementOf<uint64_t, abi::TableBytes>(
      Tables[(High >> (abi::TableShift - 32)) % abi::TableCount],
      __builtin_elementwise_fshr(High, Low, abi::PageShift - 3));
}

/// Returns the entry of the page of \p Address. Pass \p MayChange if a thread
/// of this launch may have added the entry, so that no cached copy is used.
GPUTAINT_INLINE uint64_t entryOf(const uint64_t *Tables, uint64_t Address,
                                 bool MayChange = false) {
  const uint64_t *Slot = entrySlot(Tables, Address);
  return MayChange ? loadRelaxed(Slot) : loadInvariant(*Slot);
}

/// Returns the word of the bitmap that holds the taint of \p Address, in its
/// bit number `Address % 32`. \p Entry is the entry of the address's page.
GPUTAINT_INLINE uint32_t *wordOf(uint64_t Entry, uint64_t Address) {
  return elementOf<uint32_t, abi::OneBit.bitmapBytes()>(Entry,
                                                        uint32_t(Address) / 8);
}

/// With labels, returns where the labels of the byte at \p Address are stored.
GPUTAINT_INLINE abi::LabelSet *labelsOf(uint64_t Entry, uint64_t Address) {
  return elementOf<abi::LabelSet, abi::WithLabels.bitmapBytes()>(
      Entry, uint32_t(Address));
}

/// Returns where the guard of the guard block of \p Address is stored.
template <abi::Layout Map = MapLayout>
GPUTAINT_INLINE const uint16_t *guardSlot(uint64_t Entry, uint64_t Address) {
  // The distance from the bitmap is summed in 32 bits, which is cheaper.
  uint32_t Distance = ((uint32_t(Entry) & Map.notesMask()) << abi::NotesShift) +
                      (abi::blockIndex(Address) * uint32_t(sizeof(uint16_t)));
  return inGlobalMemory<abi::PageNotes>(Map.bitmapOf(Entry) + Distance)->Guards;
}

template <abi::Layout Map = MapLayout>
GPUTAINT_INLINE uint32_t guardOf(uint64_t Entry, uint64_t Address) {
  return *guardSlot<Map>(Entry, Address);
}

/// Returns where the origin of the guard block of \p Address is stored. This is
/// worked out from the guard's address, which a store already has in registers.
/// An origin is twice as wide as a guard, so it lies twice as far into its
/// array.
GPUTAINT_INLINE uint32_t *originSlot(uint64_t Entry, uint64_t Address) {
  static_assert(__builtin_offsetof(abi::PageNotes, Origins) == 0);
  auto *Guard = const_cast<uint16_t *>(guardSlot(Entry, Address));
  return reinterpret_cast<uint32_t *>(Guard + abi::blockIndex(Address)) -
         abi::BlocksPerPage;
}

/// Returns the flags that \p Guard gives to the 32 aligned bytes around
/// \p Address. \p Patterns is the address of the table of patterns.
GPUTAINT_INLINE const abi::GuardWord &
guardWordOf(uint64_t Patterns, uint32_t Guard, uint64_t Address) {
  constexpr uint32_t Words = abi::BlockBytes / abi::BytesPerWord;
  uint32_t Index = (Guard % abi::GuardPatterns * Words) +
                   (uint32_t(Address) / abi::BytesPerWord % Words),
           Distance = Index * sizeof(abi::GuardWord);
  return *inGlobalMemory<const abi::GuardWord>(Patterns + Distance);
}

/// With labels, returns where the labels are stored that \p Guard allows at
/// \p Address.
GPUTAINT_INLINE const abi::LabelSet *
allowedLabelsOf(uint64_t Patterns, uint32_t Guard, uint64_t Address) {
  uint32_t Distance = (Guard % abi::GuardPatterns * abi::BlockBytes) +
                      (uint32_t(Address) % abi::BlockBytes);
  return inGlobalMemory<const abi::LabelSet>(
      Patterns + abi::AllowedLabelsOffset + Distance);
}

} // namespace gputaint::device

#endif
