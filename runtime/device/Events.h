//===- Events.h - Records a finding for the host ----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_EVENTS_H
#define GPUTAINT_RUNTIME_DEVICE_EVENTS_H

#include "runtime/ABI.h"
#include "runtime/device/Platform.h"

namespace gputaint::device {

/// Takes \p Slot for \p Key if it is free. Returns whether it is that key's.
GPUTAINT_INLINE bool claimEvent(abi::Runtime &RT, abi::Event &Slot,
                                uint64_t Key, abi::Finding Kind, uint64_t Site,
                                uint64_t Address) {
  uint64_t Owner = 0;
  if (!__atomic_compare_exchange_n(&Slot.Key, &Owner, Key, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return Owner == Key;
  Index3 Block = blockIndex(), Thread = threadIndex();
  Slot.Site = Site;
  Slot.Address = Address;
  Slot.Block[0] = Block.X, Slot.Block[1] = Block.Y, Slot.Block[2] = Block.Z;
  Slot.Thread[0] = Thread.X, Slot.Thread[1] = Thread.Y,
  Slot.Thread[2] = Thread.Z;
  Slot.Kind = uint32_t(Kind);
  deviceFence();
  Slot.Ready = 1;
  deviceFence();
  *inGlobalMemory<uint32_t>(RT.Doorbell) = 1;
  return true;
}

/// Calls with one non-zero \p Ticket count as one occurrence.
GPUTAINT_INLINE void recordEvent(abi::Runtime &RT, abi::Finding Kind,
                                 uint64_t Site, uint64_t Address,
                                 uint64_t Bytes, uint64_t Ticket = 0) {
  constexpr uint32_t Hashed = abi::EventSlots - abi::FindingKinds;
  uint64_t Key = Site << 4 | uint32_t(Kind);
  uint32_t Start = uint32_t(Key * 0x9e3779b97f4a7c15 >> 32) % Hashed;
  abi::Event *Slot = nullptr;
#pragma nounroll
  for (uint32_t Probe = 0; !Slot; ++Probe) {
    bool Full = Probe == Hashed;
    abi::Event &Candidate =
        RT.Events[Full ? uint32_t(Kind)
                       : abi::FindingKinds + ((Start + Probe) % Hashed)];
    if (claimEvent(RT, Candidate, Key, Kind, Full ? 0 : Site, Address) || Full)
      Slot = &Candidate;
  }
  __atomic_fetch_add(&Slot->Bytes, Bytes, __ATOMIC_RELAXED);
  if (!Ticket ||
      __atomic_exchange_n(&Slot->Ticket, Ticket, __ATOMIC_RELAXED) != Ticket)
    __atomic_fetch_add(&Slot->Count, 1, __ATOMIC_RELAXED);
}

} // namespace gputaint::device

#endif
