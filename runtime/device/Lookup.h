//===- Lookup.h - From an address to its place on the taint map -*- C++ -*-===//
//
// common/abi/TaintMap.h describes the map. The library that the pass links is
// built once for each layout. The service kernel works on both, and names the
// one that it means.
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

/// Returns the address of an element in an array of \p Bytes bytes, which is
/// aligned to its size. Of \p Offset, only the bits that pick the element
/// count.
/// \p Base may hold other facts in those bits.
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

/// With \p MayChange, it sees an entry that a thread of this launch has added.
GPUTAINT_INLINE uint64_t entryOf(const uint64_t *Tables, uint64_t Address,
                                 bool MayChange = false) {
  const uint64_t *Slot = entrySlot(Tables, Address);
  return MayChange ? loadRelaxed(Slot) : loadInvariant(*Slot);
}

/// The bit of \p Address is bit `Address % 32` of this word.
GPUTAINT_INLINE uint32_t *wordOf(uint64_t Entry, uint64_t Address) {
  return elementOf<uint32_t, abi::OneBit.bitmapBytes()>(Entry,
                                                        uint32_t(Address) / 8);
}

/// With labels, this returns where those of the byte at \p Address lie.
GPUTAINT_INLINE abi::LabelSet *labelsOf(uint64_t Entry, uint64_t Address) {
  return elementOf<abi::LabelSet, abi::WithLabels.bitmapBytes()>(
      Entry, uint32_t(Address));
}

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

/// This starts from the guard's address, which a store has in registers
/// already. An origin is twice as wide as a guard, so it lies twice as far into
/// its array.
GPUTAINT_INLINE uint32_t *originSlot(uint64_t Entry, uint64_t Address) {
  static_assert(__builtin_offsetof(abi::PageNotes, Origins) == 0);
  auto *Guard = const_cast<uint16_t *>(guardSlot(Entry, Address));
  return reinterpret_cast<uint32_t *>(Guard + abi::blockIndex(Address)) -
         abi::BlocksPerPage;
}

/// \p Patterns is the address of the table of patterns.
GPUTAINT_INLINE const abi::GuardWord &
guardWordOf(uint64_t Patterns, uint32_t Guard, uint64_t Address) {
  constexpr uint32_t Words = abi::BlockBytes / abi::BytesPerWord;
  uint32_t Index = (Guard % abi::GuardPatterns * Words) +
                   (uint32_t(Address) / abi::BytesPerWord % Words),
           Distance = Index * sizeof(abi::GuardWord);
  return *inGlobalMemory<const abi::GuardWord>(Patterns + Distance);
}

/// With labels, this returns those that may arrive at \p Address.
GPUTAINT_INLINE const abi::LabelSet *
allowedLabelsOf(uint64_t Patterns, uint32_t Guard, uint64_t Address) {
  uint32_t Distance = (Guard % abi::GuardPatterns * abi::BlockBytes) +
                      (uint32_t(Address) % abi::BlockBytes);
  return inGlobalMemory<const abi::LabelSet>(
      Patterns + abi::AllowedLabelsOffset + Distance);
}

} // namespace gputaint::device

#endif
