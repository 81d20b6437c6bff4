//===- Events.h - Records findings and flows for the host ------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_EVENTS_H
#define GPUTAINT_RUNTIME_DEVICE_EVENTS_H

#include "common/ABI.h"
#include "runtime/device/Platform.h"

namespace gputaint::device {

/// See abi::ModuleLink.
GPUTAINT_INLINE uint64_t linkState();

/// Never 0, which an unused slot holds.
GPUTAINT_INLINE uint32_t thisLaunch() {
  return (launchNumber() ^ uint32_t(linkState())) | 1U << 31;
}

GPUTAINT_INLINE uint32_t *slotOf(abi::Recent &Log) {
  return inGlobalMemory<uint32_t>(
      reinterpret_cast<uint64_t>(&Log.Launches[thisLaunch() % 4]));
}

GPUTAINT_INLINE bool isLogged(abi::Recent &Log) {
  return loadRelaxed(slotOf(Log)) == thisLaunch();
}

/// True for one thread of the launch.
GPUTAINT_INLINE bool isFirstToLog(abi::Recent &Log) {
  return __atomic_exchange_n(slotOf(Log), thisLaunch(), __ATOMIC_RELAXED) !=
         thisLaunch();
}

GPUTAINT_INLINE void appendFlow(abi::Runtime &RT, abi::Flow::KindTy Kind,
                                uint64_t Subject, uint64_t Site) {
  uint64_t Place = __atomic_fetch_add(&RT.FlowCount, 1, __ATOMIC_RELAXED);
  abi::Flow &Entry = RT.Flows[Place % abi::FlowSlots];
  Entry.Subject = Subject;
  Entry.Site = Site;
  Entry.Launch = thisLaunch();
  Entry.Kind = Kind;
  deviceFence();
  Entry.Sequence = Place + 1;
}

/// Takes \p Slot for \p Key if it is free. Returns whether it is that key's.
GPUTAINT_INLINE bool claimEvent(abi::Runtime &RT, abi::Event &Slot,
                                uint32_t Key, abi::Finding Kind, uint64_t Site,
                                uint64_t Address, bool Withheld) {
  uint32_t Owner = 0;
  if (!__atomic_compare_exchange_n(&Slot.Key, &Owner, Key, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return Owner == Key;
  Index3 Block = blockIndex(), Thread = threadIndex();
  Slot.Site = Site;
  Slot.Address = Address;
  Slot.Launch = thisLaunch();
  Slot.Block[0] = Block.X, Slot.Block[1] = Block.Y, Slot.Block[2] = Block.Z;
  Slot.Thread[0] = Thread.X, Slot.Thread[1] = Thread.Y,
  Slot.Thread[2] = Thread.Z;
  Slot.Kind = uint32_t(Kind);
  Slot.Withheld = Withheld;
  deviceFence();
  Slot.Ready = 1;
  deviceFence();
  *inGlobalMemory<uint32_t>(RT.Doorbell) = 1;
  return true;
}

/// Bit N of \p Mask says that the byte at \p Address + N is part of the
/// finding. Calls with one non-zero \p Ticket count as one occurrence.
GPUTAINT_INLINE void recordEvent(abi::Runtime &RT, abi::Finding Kind,
                                 uint64_t Site, uint64_t Address, uint32_t Mask,
                                 bool Withheld, uint64_t Ticket = 0,
                                 uint32_t MoreBytes = 0) {
  constexpr uint32_t Hashed = abi::EventSlots - abi::FindingKinds;
  uint32_t Key = Site << 5 | uint32_t(Withheld) << 4 | uint32_t(Kind);
  uint32_t Start = (Key * 0x9e3779b9 >> 16) % Hashed;
  abi::Event *Slot = nullptr;
#pragma nounroll
  for (uint32_t Probe = 0; !Slot; ++Probe) {
    bool Full = Probe == Hashed;
    abi::Event &Candidate =
        RT.Events[Full ? uint32_t(Kind)
                       : abi::FindingKinds + ((Start + Probe) % Hashed)];
    if (claimEvent(RT, Candidate, Key, Kind, Full ? 0 : Site, Address,
                   Withheld) ||
        Full)
      Slot = &Candidate;
  }
  __atomic_fetch_add(&Slot->Bytes, __builtin_popcount(Mask) + MoreBytes,
                     __ATOMIC_RELAXED);
  if (Address && Mask) {
    __atomic_fetch_max(&Slot->InvertedLow, ~(Address + __builtin_ctz(Mask)),
                       __ATOMIC_RELAXED);
    __atomic_fetch_max(&Slot->High, Address + 32 - __builtin_clz(Mask),
                       __ATOMIC_RELAXED);
  }
  if (!(Site & abi::HostSite) && !isLogged(Slot->Logged) &&
      isFirstToLog(Slot->Logged))
    appendFlow(RT, abi::Flow::Event, Slot->Key, 0);
  if (!Ticket ||
      __atomic_exchange_n(&Slot->Ticket, Ticket, __ATOMIC_RELAXED) != Ticket)
    __atomic_fetch_add(&Slot->Count, 1, __ATOMIC_RELAXED);
}

} // namespace gputaint::device

#endif
