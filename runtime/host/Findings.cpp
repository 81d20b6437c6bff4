//===- Findings.cpp - Turns events and facts into findings ----------------===//

#include "runtime/host/Text.h"
#include "runtime/host/Tracker.h"

namespace gputaint {

namespace {

/// The innermost frame that is not one of clang's inline device functions.
std::string describeFrame(const Stack &Frames) {
  for (const Frame &F : Frames)
    if (F.File.find("/__clang_") == std::string::npos)
      return concat(F.location(), " in ", F.Function);
  return "an unknown place";
}

std::string describeIndex(const uint32_t (&Index)[3]) {
  return concat('(', Index[0], ',', Index[1], ',', Index[2], ')');
}

} // namespace

void Tracker::synchronized() {
  Lock Held(Mutex);
  collectEvents();
}

void Tracker::unmodelled(const char *Call) {
  Lock Held(Mutex);
  // A graph's kernels are tracked once their modules are linked.
  start();
  if (tracking() && (!AllSources.empty() || !Rules.empty()))
    reportUntracked(concat("taint does not follow ", demangled(Call)));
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
  for (const abi::Event &E : Events) {
    SeenEvent &Seen = SeenEvents[E.Key];
    if (!Seen.Merged) {
      Seen.Merged = &Results.add(describe(E));
    } else {
      Seen.Merged->Count += E.Count - Seen.Count;
      Seen.Merged->Bytes += E.Bytes - Seen.Bytes;
    }
    if (E.Kind != uint32_t(abi::Finding::Untracked) && E.Count != Seen.Count) {
      const SourceSet &Sources = E.Site & abi::HostSite
                                     ? CopySites.at(E.Site >> 1).Sources
                                     : DeviceSources;
      Seen.Merged->Sources.insert(Sources.begin(), Sources.end());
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
  if (E.Site & abi::HostSite) {
    const CopySite &Site = CopySites.at(E.Site >> 1);
    F.Frames = Stacks.read(Site.Stack);
    F.Sources = Site.Sources;
  } else {
    DeviceSite Site = Map->readSite(E.Site);
    F.Frames = std::move(Site.Frames);
    F.Notes.push_back(concat("first by thread ", describeIndex(E.Thread),
                             " of block ", describeIndex(E.Block)));
    if (F.Kind != abi::Finding::Untracked)
      F.Sources = DeviceSources;
    else
      F.Reason = Site.Note.empty() ? "a read of shared or local memory outside "
                                     "the arrays that are known there"
                                   : Site.Note;
  }
  if (E.Site == 0)
    F.Notes = {concat("stands for all further places: the device keeps ",
                      abi::EventSlots)};
  if (Location To = locate(reinterpret_cast<void *>(E.Address), 1))
    F.Notes.push_back("into " + describe(*To.In));
  return F;
}

std::string Tracker::describe(const Allocation &A) {
  std::string Size = concat(" (", counted(A.Size, "byte"), ')');
  if (A.Kind == Allocation::Symbol)
    return concat("variable '", demangled(A.Name), "'", Size);
  return concat(A.isIndexed() ? concat("allocation ", A.Index)
                              : "pinned host memory",
                Size, ", made at ", describeFrame(Stacks.read(A.MadeAt)));
}

void Tracker::noteOrigin(Finding &F, const Allocation &A) {
  F.Notes.push_back("in " + describe(A));
  if (uint64_t Site = Map->firstStore(A).value_or(0))
    F.Notes.push_back("first stored there by a kernel at " +
                      describeFrame(Map->readSite(Site).Frames));
}

} // namespace gputaint
