//===- Access.h - What a load or a store says of itself ---------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_ACCESS_H
#define GPUTAINT_RUNTIME_DEVICE_ACCESS_H

#include "runtime/device/Events.h"
#include "runtime/device/Taints.h"

namespace gputaint::device {

using abi::AccessFlags;

/// What a load and a store both say of themselves; see DeviceCalls.def.
struct Access {
  uint64_t Address;
  uint32_t Size, Align, Flags;

  GPUTAINT_INLINE bool has(uint32_t Flag) const { return (Flags & Flag) != 0; }
  /// The taint of an aligned access lies in one page, and without labels in one
  /// word of its bitmap.
  GPUTAINT_INLINE bool isAligned() const { return Align >= Size; }
};

/// What a store does to the taint of its bytes; see DeviceCalls.def.
struct Update {
  Taints Set;
  uint32_t Covered;
  abi::Event *Leaks;
  uint32_t Origin;
  /// If this is not null, the bytes that are withheld are zeroed in it.
  abi::StoredWords *Data = nullptr;
};

GPUTAINT_INLINE abi::StoredWords withhold(abi::StoredWords Data, uint32_t Size,
                                          uint32_t Mask) {
#pragma unroll
  for (uint32_t I = 0; I < abi::MaxAccessBytes / 4; ++I)
    if (4 * I < Size)
      Data[I] &= allBytesBut(Mask >> 4 * I);
  return Data;
}

GPUTAINT_INLINE uint64_t entryFor(const Access &A, uint64_t Address) {
  return entryOf(link().Tables, Address, A.has(AccessFlags::MapMayGrow));
}

/// Returns the events whose address has the low half \p Low. An outlined store
/// is given only that, which saves each of its many callers an instruction.
GPUTAINT_INLINE abi::Event *eventsAt(uint32_t Low) {
  uint64_t Events = link().Facts.Events;
  return inGlobalMemory<abi::Event>(Events + (Low - uint32_t(Events)));
}

/// An access to an array. It starts Phase bytes into the bytes whose shadow
/// byte is at First.
struct Cells {
  uint8_t *First;
  uint32_t Phase;
  Access Bytes;
};

constexpr uint32_t BytesPerShadowByte = abi::bytesPerShadowByte(MapLayout);

} // namespace gputaint::device

#endif
