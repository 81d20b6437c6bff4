//===- Findings.cpp - Turns events and facts into findings ----------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

#include <algorithm>

namespace gputaint {

void Tracker::synchronized() {
  Lock Held(Mutex);
  collectEvents();
}

void Tracker::unmodelled(const char *Call) {
  Lock Held(Mutex);
  // A graph's kernels are tracked once their modules are linked.
  if (followsTransfers())
    reportUntracked(concat("taint does not follow ", demangled(Call)));
  if (std::string_view(Call).find("Launch") != std::string_view::npos)
    Ran.loseCount();
}

void Tracker::bypassed(const char *Call) {
  Lock Held(Mutex);
  std::string Reason = concat("taint does not follow ", Call);
  if (!followsTransfers()) {
    EarlyBypasses.insert(std::move(Reason));
    return;
  }
  EarlyBypasses.erase(Reason);
  reportUntracked(Reason);
}

void Tracker::reportUnseenWork() {
  for (const std::string &Reason : EarlyBypasses)
    reportUntracked(Reason, false);
  for (const std::string &Name : Device.closedCode(Summarized))
    reportUntracked(
        concat("'", Name,
               "' is in use, and its work on the device is not seen"),
        false);
}

void Tracker::reportUntracked(const std::string &Reason, bool WithStack) {
  Finding F;
  F.Kind = abi::Finding::Untracked;
  F.Reason = Reason;
  if (WithStack)
    F.Frames = Stacks.read(Stacks.capture());
  Results.add(std::move(F));
}

void Tracker::collectEvents(bool Always) {
  if (!Map || (!Always && !Map->hasNewEvents()))
    return;
  std::vector<abi::Event> Events = Map->events();
  if (Events.empty() && !Always)
    reportUntracked("a kernel made a finding, but the device failed before it "
                    "could be read",
                    false);
  Ran.readLog(*Map);

  for (const abi::Event &E : Events) {
    SeenEvent &Seen = SeenEvents[E.Key];
    std::set<NodeId> From = E.Site & abi::HostSite ? CopySites[E.Site >> 1].From
                                                   : Ran.takeCauses(E.Key);
    if (!Seen.Merged) {
      Seen.Merged = &Results.add(describe(E), From);
    } else {
      Seen.Merged->Count += E.Count - Seen.Count;
      Seen.Merged->Bytes += E.Bytes - Seen.Bytes;
      for (NodeId Each : From)
        Graph.connect(Each, Seen.Merged->Node, {Flows::Edge::Read});
    }
    Seen.Count = E.Count;
    Seen.Bytes = E.Bytes;
  }
}

Finding Tracker::describe(const abi::Event &E) {
  Finding F;
  F.Kind = abi::Finding(E.Kind);
  F.Count = E.Count;
  F.Bytes = E.Bytes;
  F.Withheld = E.Withheld;
  if (E.Site & abi::HostSite) {
    F.Frames = Stacks.read(E.Site >> 1);
  } else {
    DeviceSite Site = Map->readSite(E.Site);
    Launches::Description Launch = Ran.describe(E.Launch);
    F.Frames = std::move(Site.Frames);
    F.Kernel = Launch.Kernel;
    F.LaunchFrames = Stacks.read(Launch.LaunchedAt);
    // With line tables alone, the launch's stub has the kernel's name.
    if (!F.LaunchFrames.empty() && !F.Frames.empty() &&
        F.LaunchFrames.size() > 1 &&
        F.LaunchFrames.front().Function == F.Frames.back().Function)
      F.LaunchFrames.erase(F.LaunchFrames.begin());
    if (E.Ready) {
      F.Block = std::to_array(E.Block);
      F.Thread = std::to_array(E.Thread);
    } else if (F.Kind != abi::Finding::Untracked) {
      F.Reason = "secret bytes stored outside their shared or local array";
    }
    if (F.Kind == abi::Finding::Untracked)
      F.Reason = Site.Note.empty() ? "a read of shared or local memory outside "
                                     "the arrays that are known there"
                                   : Site.Note;
  }
  if (E.Site == 0)
    F.Notes = {concat("stands for all further places: the device keeps ",
                      abi::EventSlots)};
  // One place may leak into several allocations; this is the first.
  if (Location To = locate(reinterpret_cast<void *>(E.Address), 1)) {
    uint64_t Begin = E.Address - To.Offset;
    auto Offset = [&](uint64_t Address) {
      return std::clamp(Address, Begin, Begin + To.In->Size) - Begin;
    };
    F.Range = extent(*To.In, {Offset(~E.InvertedLow), Offset(E.High)}, true);
  }
  return F;
}

std::string Tracker::describe(const Allocation &A) {
  return concat(Graph.describe(A.Node), " (", counted(A.Size, "byte"), ')');
}

Finding::Extent Tracker::extent(const Allocation &A, ByteRange Bytes,
                                bool IsDestination) {
  return {describe(A), A.isIndexed() ? std::optional(A.Index) : std::nullopt,
          Bytes, IsDestination};
}

Finding Tracker::leakOfCopy(abi::Finding Kind, const Location &From,
                            const Bits &Leaked) {
  Finding F;
  F.Kind = Kind;
  F.Bytes = Leaked.count();
  F.Frames = Stacks.read(Stacks.capture());
  if (auto [Begin, End] = Leaked.hull(); From)
    F.Range = extent(*From.In, {From.Offset + Begin, From.Offset + End}, false);
  return F;
}

} // namespace gputaint
