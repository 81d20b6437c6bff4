//===- Events.cpp - Turns the device's events into findings ---------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

#include <algorithm>
#include <bit>

namespace gputaint {
namespace {

/// The finding for a kernel's store to a reported byte, by abi::GuardKind.
constexpr abi::Finding FindingOfKind[abi::GuardKinds] = {
    abi::Finding::LeakToUnknown, abi::Finding::LeakToMapped,
    abi::Finding::LeakToMapped, abi::Finding::LeakToSink};

/// From the first byte that the event has leaked to the last, on the map.
std::optional<ByteRange> leakedRange(const abi::Event &E) {
  if (E.Greatest == 0)
    return std::nullopt;
  uint64_t Least = ~E.InvertedLeast;
  auto AddressOf = [](uint64_t Key) { return Key / abi::leakKey(1, 0); };
  return ByteRange{AddressOf(Least) + std::countr_zero(uint16_t(Least)),
                   AddressOf(E.Greatest) +
                       std::bit_width(uint16_t(E.Greatest))};
}

std::array<uint32_t, 3> unpackThread(uint32_t Packed) {
  constexpr uint32_t Bits = abi::ThreadIndexBits, Mask = abi::lowBits(Bits);
  return {Packed & Mask, Packed >> Bits & Mask, Packed >> 2 * Bits};
}

} // namespace

uint64_t Tracker::eventFor(CopySite Site) {
  // The last few events stand for all further places, one for each kind.
  constexpr uint64_t MaxPlaces =
      DeviceMap::CopyEvents - (2 * abi::FindingKinds);
  if (CopySites.size() >= MaxPlaces && !CopyEvents.contains(Site))
    Site.Where = StackDepot::None;
  auto [Entry, IsNew] = CopyEvents.try_emplace(Site, CopySites.size());
  if (IsNew)
    CopySites.emplace_back(Site, std::set<NodeId>());
  return Entry->second;
}

void Tracker::collectEvents(bool IsFinal) {
  if (!Map)
    return;
  bool Lost = false;
  for (const Occurrence &New : Map->readEvents(IsFinal, Lost)) {
    std::set<NodeId> From = New.Key == DeviceMap::CopyKey
                                ? CopySites[New.Index].second
                                : Graph.allSources();
    Finding *&Merged = EventFindings[New.Key][New.Index];
    if (!Merged) {
      Merged = &Results.add(describe(New), From);
      continue;
    }
    Merged->Count += New.Count;
    Merged->Bytes += New.Bytes;
    for (NodeId Each : From)
      Graph.connect(Each, Merged->Node, {Flows::Edge::Read});
  }
  if (Lost)
    reportUntracked("a kernel made a finding, but the device failed before it "
                    "could be read",
                    false);
}

Finding Tracker::describe(const Occurrence &New) {
  const abi::Event &E = New.Totals;
  Finding F;
  F.Count = New.Count;
  F.Bytes = New.Bytes;
  addDestination(F, E);
  if (New.Key == DeviceMap::CopyKey) {
    const CopySite &Site = CopySites[New.Index].first;
    F.Kind = Site.Kind;
    F.Withheld = Site.Withheld;
    F.Frames = Stacks.read(Site.Where);
    if (Site.Where == StackDepot::None)
      F.Notes = {concat("stands for all further copies: the device keeps ",
                        DeviceMap::CopyEvents, " places")};
    return F;
  }

  DeviceSite Site = readSite(Device, New.Site);
  F.Kind = New.Description.Kind;
  F.Withheld = New.Description.CanBeWithheld && withholds();
  F.Frames = std::move(Site.Frames);
  F.Reason = std::move(Site.Note);
  correctKind(F, New);
  if (E.HasThread) {
    F.Block = std::to_array(E.Block);
    F.Thread = unpackThread(E.Thread);
  }
  return F;
}

/// One place may leak into several allocations; this names the lowest.
void Tracker::addDestination(Finding &F, const abi::Event &E) {
  std::optional Leaked = leakedRange(E);
  Location To =
      Leaked ? locate(reinterpret_cast<void *>(Leaked->Begin), 1) : Location();
  if (To)
    F.Range =
        extent(*To.In,
               {To.Offset, std::min(To.In->Size,
                                    To.Offset + (Leaked->End - Leaked->Begin))},
               true);
}

/// A store picks its event by the kind of its whole block. Where a block has
/// bytes of several kinds, the address tells which one the store reached.
void Tracker::correctKind(Finding &F, const Occurrence &New) {
  std::optional Leaked = leakedRange(New.Totals);
  if (!Leaked)
    return;
  uint16_t OfBlock = 0;
  Map->guards().encode(Leaked->Begin - (Leaked->Begin % abi::BlockBytes),
                       {&OfBlock, 1});
  uint32_t BlockKind = OfBlock / abi::GuardPatterns;
  Guard OfByte = Map->guards().at(Leaked->Begin);
  if (!OfByte.Reported || uint32_t(OfByte.Kind) == BlockKind ||
      F.Kind != FindingOfKind[BlockKind])
    return;
  F.Kind = FindingOfKind[uint32_t(OfByte.Kind)];
  F.Withheld = OfByte.Withheld;
}

} // namespace gputaint
