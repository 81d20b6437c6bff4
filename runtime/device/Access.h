//===- Access.h - The description of a load or a store ----------*- C++ -*-===//
//
// The pass describes an access with many separate arguments. The functions that
// it calls pack them into the structures here, which the rest of the device
// runtime passes around. Inlining takes the structures apart again.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_ACCESS_H
#define GPUTAINT_RUNTIME_DEVICE_ACCESS_H

#include "runtime/device/Events.h"
#include "runtime/device/Taints.h"

namespace gputaint::device {

using abi::AccessFlags;

/// The bytes that a load or store touches. Flags are abi::AccessFlags.
struct Access {
  uint64_t Address;
  uint32_t Size, Align, Flags;

  GPUTAINT_INLINE bool has(uint32_t Flag) const { return (Flags & Flag) != 0; }
  /// Returns whether the access is aligned to its size. Its taint then lies in
  /// one page and, without labels, in one word of that page's bitmap.
  GPUTAINT_INLINE bool isAligned() const { return Align >= Size; }
};

/// What a store does to the taint of its bytes. Store in DeviceCalls.def
/// explains the fields.
struct Update {
  Taints Set;
  uint32_t Covered;
  abi::Event *Leaks;
  uint32_t Origin;
  /// If this is not null, it points to the value that the program is about to
  /// store, and the withheld bytes are zeroed there.
  abi::StoredWords *Data = nullptr;
};

/// Returns the \p Size bytes of \p Data with zeros for the bytes in \p Mask.
GPUTAINT_INLINE abi::StoredWords withhold(abi::StoredWords Data, uint32_t Size,
                                          uint32_t Mask) {
#pragma unroll
  for (uint32_t I = 0; I < abi::MaxAccessBytes / 4; ++I)
    if (4 * I < Size)
      Data[I] &= allBytesBut(Mask >> 4 * I);
  return Data;
}

/// Returns the map's entry for the page of \p Address, a byte of \p A.
GPUTAINT_INLINE uint64_t entryFor(const Access &A, uint64_t Address) {
  return entryOf(link().Tables, Address, A.has(AccessFlags::MapMayGrow));
}

/// Returns the module's event whose address has \p Low as its lower 32 bits.
/// The shared cold path of stores is passed only that half, which saves each of
/// its many callers an instruction.
GPUTAINT_INLINE abi::Event *eventsAt(uint32_t Low) {
  uint64_t Events = link().Facts.Events;
  return inGlobalMemory<abi::Event>(Events + (Low - uint32_t(Events)));
}

/// An access to a shared or local array, with its place in the shadow. First is
/// the cell of its first byte, and Phase is that byte's position among the
/// bytes which the cell covers.
struct Cells {
  uint8_t *First;
  uint32_t Phase;
  Access Bytes;
};

constexpr uint32_t BytesPerShadowByte = abi::bytesPerShadowByte(MapLayout);

} // namespace gputaint::device

#endif
