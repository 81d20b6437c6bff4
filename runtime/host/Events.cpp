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

/// Keeps the work that passes \p Test, unless none does.
template <typename Fn> void prefer(std::vector<const Work *> &List, Fn Test) {
  if (std::ranges::any_of(List, Test))
    std::erase_if(List, std::not_fn(Test));
}

/// Returns the work that may have made the event, oldest first.
std::vector<const Work *> suspectsOf(const Occurrence &New,
                                     const DeviceSite &Site,
                                     std::vector<const Work *> List) {
  bool IsOfCopy = New.Key == DeviceMap::CopyKey;
  std::erase_if(List, [&](const Work *W) {
    if (IsOfCopy || !W->Launch)
      return !IsOfCopy || W->Launch || W->CopyEvent != New.Index;
    const KernelSummary &K = *W->Launch->Kernel;
    return !(K.Flags & abi::KernelHeader::CallsOthers) &&
           (K.Sites != New.Site - New.Description.Site || Site.Frames.empty() ||
            !K.FunctionNames.contains(Site.Frames.back().Function));
  });
  if (New.Description.Kind != abi::Finding::Untracked)
    prefer(List, [](const Work *W) { return bool(W->Read.Secrets); });
  if (std::optional Leaked = leakedRange(New.Totals); Leaked && !IsOfCopy)
    prefer(List, [&](const Work *W) {
      return W->IsMerged ||
             std::ranges::any_of(W->Launch->Writes, [&](const auto &Store) {
               return Store.Range.Begin < Leaked->End &&
                      Leaked->Begin < Store.Range.End;
             });
    });
  return List;
}

/// Names the kernel of the first occurrence, and the place of its launch, if
/// all the launches that may have made it agree.
void addLaunch(Finding &F, const abi::Event &E, std::vector<const Work *> List,
               StackDepot &Stacks) {
  prefer(List, [&](const Work *W) {
    return W->IsMerged || std::ranges::count(W->Launch->Writes, E.Origin,
                                             &Footprint::Reach::Origin) != 0;
  });
  auto AllAgree = [&](auto Get) {
    return !List.empty() && std::ranges::all_of(List, [&](const Work *W) {
      return Get(*W) == Get(*List.front());
    });
  };
  auto NameOf = [](const Work &W) { return W.Launch->Kernel->Name; };
  if (!AllAgree(NameOf))
    return;
  F.Kernel = NameOf(*List.front());
  if (!AllAgree([](const Work &W) { return W.Where; }))
    return;
  F.LaunchFrames = Stacks.read(List.front()->Where);
  // With line tables alone, the launch's stub has the kernel's name.
  if (F.LaunchFrames.size() > 1 && !F.Frames.empty() &&
      F.LaunchFrames.front().Function == F.Frames.back().Function)
    F.LaunchFrames.erase(F.LaunchFrames.begin());
}

} // namespace

uint64_t Tracker::synchronizing() {
  Lock Held(Mutex);
  return Pending.now();
}

void Tracker::synchronized(uint64_t Time, std::optional<Stream> Which) {
  Lock Held(Mutex);
  collectEvents();
  if (Time == 0)
    return;
  bool IsEverything = !Which && Opened.size() == 1;
  Pending.retire(Time,
                 IsEverything ? std::nullopt : std::optional(Device.current()),
                 Which);
}

uint64_t Tracker::eventFor(CopySite Site) {
  // The last few events stand for all further places, one for each kind.
  constexpr uint64_t MaxPlaces =
      DeviceMap::CopyEvents - (uint64_t(2) * abi::FindingKinds);
  if (CopySites.size() >= MaxPlaces && !CopyEvents.contains(Site))
    Site.Where = StackDepot::None;
  auto [Entry, IsNew] = CopyEvents.try_emplace(Site, CopySites.size());
  if (IsNew)
    CopySites.push_back(Site);
  return Entry->second;
}

void Tracker::collectEvents(bool IsFinal) {
  if (!Map)
    return;
  bool Lost = false;
  struct Explained {
    Occurrence New;
    DeviceSite Site;
    std::vector<const Work *> Suspects;
  };
  std::vector<Explained> All;
  for (const Occurrence &New : Map->readEvents(IsFinal, Lost)) {
    DeviceSite Site;
    if (Finding *Known = EventFindings[New.Key][New.Index])
      Site.Frames = Known->Frames;
    else if (New.Key != DeviceMap::CopyKey)
      Site = readSite(Device, New.Site);
    All.push_back({New, Site, suspectsOf(New, Site, Pending.all())});
  }
  // Events are numbered in program order, which so decides within a launch.
  std::ranges::sort(All, {}, [](const Explained &Each) {
    return std::tuple(Each.Suspects.empty() ? 0 : Each.Suspects.front()->Added,
                      Each.New.Key, Each.New.Index);
  });

  for (const auto &[New, Site, Suspects] : All) {
    Cause From;
    for (const Work *Each : Suspects) {
      From.Secrets |= Each->Read.Secrets;
      if (Each->Read.Node)
        From.Kernels.insert(Each->Read.Node);
    }
    Finding *&Merged = EventFindings[New.Key][New.Index];
    if (!Merged) {
      Merged = &report(describe(New, Site, Suspects), From);
      continue;
    }
    Merged->Count += New.Count;
    Merged->Bytes += New.Bytes;
    if (New.Count != 0)
      RouteWriter(Stacks, Graph, Secrets, Map.get()).explain(*Merged, From);
  }
  if (Lost)
    reportUntracked("a kernel made a finding, but the device failed before it "
                    "could be read",
                    false);
}

Finding Tracker::describe(const Occurrence &New, const DeviceSite &Site,
                          std::span<const Work *const> Suspects) {
  const abi::Event &E = New.Totals;
  Finding F;
  F.Count = New.Count;
  F.Bytes = New.Bytes;
  addDestination(F, E);
  if (New.Key == DeviceMap::CopyKey) {
    const CopySite &Copy = CopySites[New.Index];
    F.Kind = Copy.Kind;
    F.Withheld = Copy.Withheld;
    F.Frames = Stacks.read(Copy.Where);
    if (Copy.Where == StackDepot::None)
      F.Notes = {concat("stands for all further copies: the device keeps ",
                        DeviceMap::CopyEvents, " places")};
    return F;
  }

  F.Kind = New.Description.Kind;
  F.Withheld = New.Description.CanBeWithheld && withholds();
  F.Frames = Site.Frames;
  F.Reason = Site.Note;
  addLaunch(F, E, {Suspects.begin(), Suspects.end()}, Stacks);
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
  if (!Leaked)
    return;
  Location To = locate(reinterpret_cast<void *>(Leaked->Begin), 1);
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
