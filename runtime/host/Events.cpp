//===- Events.cpp - Turns the device's events into findings ---------------===//
//
// Each new occurrence of an event goes through these steps:
//
//    suspectsOf()   picks the pending launches or copies that may have made it
//    outline()      works out its kind, its thread and the bytes it reached
//    addNamed()     turns its labels into names, and splits up crossings
//    report()       adds the host's stacks, and applies suppressions
//
// The first three run at once, under the lock, while the map and the labels are
// still as the event left them. The last needs the symbolizer, and is queued.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Events.h"

#include "common/Text.h"
#include "runtime/host/Crossings.h"
#include "runtime/host/Runtime.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gputaint {

namespace {

/// The kind of finding for a kernel's store to a guarded byte, by
/// abi::GuardKind.
constexpr abi::Finding FindingOfKind[abi::GuardKinds] = {
    abi::Finding::LeakToUnknown, abi::Finding::LeakToMapped,
    abi::Finding::LeakToMapped, abi::Finding::LeakToSink};

/// Returns the range on the map from the first byte that the event has leaked
/// to the last, or std::nullopt if it has no address.
std::optional<ByteRange> leakedRange(const abi::Event &E) {
  // A running thread may have set only one of the two bounds so far.
  uint64_t Least = ~E.InvertedLeast;
  if (E.Greatest < Least)
    return std::nullopt;
  auto AddressOf = [](uint64_t Key) { return Key / abi::leakKey(1, 0); };
  return ByteRange{AddressOf(Least) + std::countr_zero(uint16_t(Least)),
                   AddressOf(E.Greatest) +
                       std::bit_width(uint16_t(E.Greatest))};
}

std::array<uint32_t, 3> unpackThread(uint32_t Packed) {
  constexpr uint32_t Bits = abi::ThreadIndexBits, Mask = abi::lowBits(Bits);
  return {Packed & Mask, Packed >> Bits & Mask, Packed >> 2 * Bits};
}

/// Narrows \p List to the work that passes \p Test, unless none of it does.
template <typename Fn>
void prefer(std::vector<const WorkItem *> &List, Fn Test) {
  if (std::ranges::any_of(List, Test))
    std::erase_if(List, std::not_fn(Test));
}

/// Returns the entries of \p List that may have made the event, with the oldest
/// first. For an event of the service kernel, \p CopyEvent is the index of the
/// first of its copy's events.
std::vector<const WorkItem *> suspectsOf(const Occurrence &New,
                                         const DeviceSite &Site,
                                         uint64_t CopyEvent,
                                         std::vector<const WorkItem *> List) {
  bool IsOfCopy = New.Key == DeviceMap::CopyKey;
  std::erase_if(List, [&](const WorkItem *W) {
    if (IsOfCopy || !W->Launch)
      return !IsOfCopy || W->Launch || W->CopyEvent != CopyEvent;
    const KernelSummary &K = *W->Launch->Kernel;
    return !(K.Flags & abi::KernelHeader::CallsOthers) &&
           (K.Sites != New.Site - New.Description.Site || Site.Frames.empty() ||
            !K.FunctionNames.contains(Site.Frames.back().Function));
  });
  if (New.Description.Kind != abi::Finding::Untracked)
    prefer(List, [](const WorkItem *W) { return bool(W->Read.Secrets); });
  if (std::optional Leaked = leakedRange(New.Totals); Leaked && !IsOfCopy)
    prefer(List, [&](const WorkItem *W) {
      return W->IsMerged ||
             std::ranges::any_of(W->Launch->Writes, [&](const auto &Store) {
               return Store.Range.Begin < Leaked->End &&
                      Leaked->Begin < Store.Range.End;
             });
    });
  return List;
}

/// An occurrence, with everything that must be looked up before the lock is
/// dropped.
struct AnalysedEvent {
  Occurrence New;
  /// The suspects are copied, since pending work is soon forgotten.
  std::vector<WorkItem> Suspects;
  /// The program's call, if this is an event of the service kernel.
  std::optional<EventCollector::CopySite> Copy;
  /// The range on the map from the first leaked byte to the last.
  std::optional<ByteRange> Leaked;
  /// The position of the first leaked byte. One store may leak into several
  /// allocations, and this names the lowest.
  Location To;
  Finding Outline;
};

void nameLaunch(Finding &F, const WorkItem &W, StackDepot &Stacks) {
  F.Kernel = W.Launch->Kernel->Name;
  F.LaunchFrames = Stacks.read(W.Where);
  // If the program was built with line tables alone, the frame of the launch
  // stub has the kernel's name. Drop it, so that the stack starts at the
  // launch.
  if (F.LaunchFrames.size() > 1 && !F.Frames.empty() &&
      F.LaunchFrames.front().Function == F.Frames.back().Function)
    F.LaunchFrames.erase(F.LaunchFrames.begin());
}

/// Names the kernel of the first occurrence, and the place of its launch, if
/// all the launches that may have made it agree.
void addLaunch(Finding &F, const AnalysedEvent &Each, StackDepot &Stacks) {
  std::vector<const WorkItem *> List;
  List.reserve(Each.Suspects.size());
  for (const WorkItem &W : Each.Suspects)
    List.push_back(&W);
  prefer(List, [&](const WorkItem *W) {
    return W->IsMerged ||
           std::ranges::count(W->Launch->Writes, Each.New.Totals.Origin,
                              &Footprint::AccessRange::Origin) != 0;
  });
  auto AllAgree = [&](auto Get) {
    return !List.empty() && std::ranges::all_of(List, [&](const WorkItem *W) {
      return Get(*W) == Get(*List.front());
    });
  };
  if (!AllAgree([](const WorkItem &W) { return W.Launch->Kernel->Name; }))
    return;
  nameLaunch(F, *List.front(), Stacks);
  if (!AllAgree([](const WorkItem &W) { return W.Where; }))
    F.LaunchFrames.clear();
}

/// Returns the suppression that applies to \p F, or null. One event counts the
/// stores of every launch that runs its code, so it is suppressed only if every
/// suspect is. Otherwise \p F is changed to name a launch that is not.
Suppressions::Entry *suppressionOf(Session &S, Finding &F,
                                   const AnalysedEvent &Each) {
  Suppressions &Accepted = S->Results.Accepted;
  if (Each.Copy || Each.Suspects.empty() || Accepted.entries().empty())
    return Accepted.match(F);
  Suppressions::Entry *Rule = nullptr;
  for (const WorkItem &W : Each.Suspects) {
    Finding OfLaunch = F;
    nameLaunch(OfLaunch, W, S->Stacks);
    Rule = Accepted.match(OfLaunch);
    if (!Rule) {
      if (Accepted.match(F))
        F = std::move(OfLaunch);
      break;
    }
  }
  return Rule;
}

/// Corrects the kind of a finding at \p Address. A store picks its event by the
/// kind of its whole guard block, which may hold several kinds of memory.
void correctKind(Finding &F, const Guards &All, uint64_t Address) {
  uint16_t OfBlock = 0;
  All.encode(Address - (Address % abi::BlockBytes), {&OfBlock, 1});
  uint32_t BlockKind = OfBlock / abi::GuardPatterns;
  Guard OfByte = All.at(Address);
  if (!OfByte.Reported || uint32_t(OfByte.Kind) == BlockKind ||
      F.Kind != FindingOfKind[BlockKind])
    return;
  F.Kind = FindingOfKind[uint32_t(OfByte.Kind)];
  F.Withheld = OfByte.Withheld;
}

/// Sets the leaked range of \p Each, and finds the allocation or part there.
void place(Session &S, AnalysedEvent &Each, std::optional<ByteRange> Leaked) {
  Each.Leaked = Leaked;
  if (!Leaked)
    return;
  std::set<uint64_t> Times;
  for (const WorkItem &W : Each.Suspects)
    Times.insert(W.Added);
  Each.To = S->Pools.narrowLeak(
      S, S->Allocations.locate(reinterpret_cast<void *>(Leaked->Begin), 1),
      Times);
}

/// Fills in the fields of the finding that need no stack of the host's.
void outline(Session &S, AnalysedEvent &Each) {
  const abi::Event &E = Each.New.Totals;
  Finding &F = Each.Outline;
  F.Count = Each.New.Count;
  F.Bytes = Each.New.Bytes;
  std::optional Leaked = leakedRange(E);
  place(S, Each, Leaked);
  if (Each.Copy) {
    F.Kind = Each.Copy->Kind;
    // A listed flow has no kind, since the host did not know where it would
    // write.
    if (F.Kind == abi::Finding::None)
      F.Kind =
          Leaked
              ? FindingOfKind[uint32_t(S->Map->guards().at(Leaked->Begin).Kind)]
              : abi::Finding::LeakToUnknown;
    F.Withheld = Each.Copy->Withheld;
    if (Each.Copy->Where == StackDepot::None)
      F.Notes = {concat("stands for all further copies: the device keeps ",
                        DeviceMap::CopyEvents / (S->Mode.HasLabels ? 2 : 1),
                        " places")};
    return;
  }
  F.Kind = Each.New.Description.Kind;
  F.Withheld = Each.New.Description.CanBeWithheld && S->Settings.withholds();
  F.Frames = Each.New.Place->Frames;
  F.Reason = Each.New.Place->Note;
  if (Leaked)
    correctKind(F, S->Map->guards(), Leaked->Begin);
  if (E.HasThread) {
    F.Block = std::to_array(E.Block);
    F.Thread = unpackThread(E.Thread);
  }
}

Cause causeOf(const AnalysedEvent &Each) {
  Cause From;
  for (const WorkItem &W : Each.Suspects) {
    From.Secrets |= W.Read.Secrets;
    if (W.Read.Node)
      From.Kernels.insert(W.Read.Node);
  }
  return From;
}

/// Appends \p Whole to \p Out, with the names that its labels stand for. They
/// must be looked up now, before a label can pass to another secret. Crossings
/// between different secrets become separate findings.
void addNamed(Session &S, AnalysedEvent Whole,
              std::vector<AnalysedEvent> &Out) {
  abi::SeenLabels Seen = Whole.New.Totals.Labels;
  Finding &F = Whole.Outline;
  if (F.Kind != abi::Finding::LeakToOther) {
    if (Seen.Arrived && F.Kind != abi::Finding::Untracked)
      F.Sources = naming::namesIn(S, Seen.Arrived, causeOf(Whole).Secrets);
    Out.push_back(std::move(Whole));
    return;
  }
  std::vector All = crossingsOf(S, Seen, Whole.Leaked, causeOf(Whole).Secrets);
  uint64_t Bytes = 0, BytesSoFar = 0;
  for (const PlacedCrossing &Each : All)
    Bytes += Each.Bytes;
  for (PlacedCrossing &Each : All) {
    AnalysedEvent &Part = Out.emplace_back(Whole);
    place(S, Part, Each.Range);
    Finding &OfCrossing = Part.Outline;
    OfCrossing.Sources = std::move(Each.Which.Foreign);
    OfCrossing.Allowed = std::move(Each.Which.Allowed);
    std::ranges::move(Each.Which.Notes, std::back_inserter(OfCrossing.Notes));
    // Managed memory is never withheld.
    OfCrossing.Withheld = F.Withheld && (!Part.To || Part.To.In->whole().Kind !=
                                                         Allocation::Managed);
    if (All.size() == 1)
      continue;
    // The device counted all the crossings together, so each gets a share of
    // the totals in proportion to its bytes.
    uint64_t Before = std::exchange(BytesSoFar, BytesSoFar + Each.Bytes);
    auto Share = [&](__uint128_t Total) {
      return uint64_t((Total * BytesSoFar / Bytes) - (Total * Before / Bytes));
    };
    OfCrossing.Count = std::max<uint64_t>(Share(F.Count), 1);
    OfCrossing.Bytes = Share(F.Bytes);
    if (!Whole.Copy)
      OfCrossing.Notes.emplace_back(
          "this store made other crossings too, and the "
          "thread is that of the first of all");
  }
}

void report(Session &S, const AnalysedEvent &Each) {
  Finding F = Each.Outline;
  if (std::optional Leaked = Each.Leaked; Leaked && Each.To) {
    const Location &To = Each.To;
    uint64_t End = To.Offset + (Leaked->End - Leaked->Begin);
    F.Range = FindingQueue::extent(
        S, *To.In, {To.Offset, std::min(To.In->Size, End)}, true);
  }
  if (Each.Copy)
    F.Frames = S->Stacks.read(Each.Copy->Where);
  else
    addLaunch(F, Each, S->Stacks);
  Suppressions::Entry *Rule = suppressionOf(S, F, Each);
  FindingQueue::add(S, std::move(F), causeOf(Each), Rule);
}

} // namespace

void EventCollector::addEvent(Session &S, abi::Request &Work,
                              abi::Finding Kind) {
  // The last few events are kept for when all others are taken. Each then
  // stands for all further call sites with one kind of finding.
  uint64_t PerPlace = S->Mode.HasLabels ? 2 : 1,
           MaxPlaces =
               DeviceMap::CopyEvents - (2 * PerPlace * abi::FindingKinds);
  CopySite Site{S.CallStack, Kind, Work.Op == abi::Request::Deliver};
  if (CopySites.size() >= MaxPlaces && !CopyEvents.contains(Site))
    Site.Where = StackDepot::None;
  auto [Entry, IsNew] = CopyEvents.try_emplace(Site, CopySites.size());
  if (IsNew)
    CopySites.push_back(Site);
  if (IsNew && S->Mode.HasLabels)
    CopySites.push_back({Site.Where, abi::Finding::LeakToOther, Site.Withheld});
  S->Map->addEvent(Work, Entry->second);
}

void EventCollector::collect(Session &S, bool IsFinal) {
  if (!S->Map || S->Mode.HasFinished)
    return;
  bool Lost = false;
  std::vector<AnalysedEvent> All;
  for (const Occurrence &New : S->Map->readEvents(IsFinal, Lost)) {
    AnalysedEvent Each;
    Each.New = New;
    if (New.Key == DeviceMap::CopyKey)
      Each.Copy = CopySites[New.Index];
    bool IsSecond = Each.Copy && Each.Copy->Kind == abi::Finding::LeakToOther;
    for (const WorkItem *W :
         suspectsOf(New, *New.Place, New.Index - IsSecond, S->Pending.all()))
      Each.Suspects.push_back(*W);
    outline(S, Each);
    // The kind is fixed at the event's first reading. Later the device's range
    // may still cover earlier occurrences, in memory that has been freed or has
    // other guards by now.
    Finding &F = Each.Outline;
    std::pair Current(F.Kind, F.Withheld);
    auto &First =
        FirstKinds.try_emplace({New.Key, New.Index}, Current).first->second;
    if (New.Count == New.Totals.Count && New.Bytes == New.Totals.Bytes)
      First = Current;
    std::tie(F.Kind, F.Withheld) = First;
    addNamed(S, std::move(Each), All);
  }
  // Findings are reported in the order of their launches. Within one launch,
  // the index of the event decides, which follows the order of the code.
  std::ranges::sort(All, {}, [](const AnalysedEvent &Each) {
    return std::tuple(Each.Suspects.empty() ? 0 : Each.Suspects.front().Added,
                      Each.New.Key, Each.New.Index,
                      Each.Leaked ? Each.Leaked->Begin : 0);
  });
  for (AnalysedEvent &Each : All)
    S->Findings.defer(
        [Each = std::move(Each)](Session &S) { report(S, Each); });
  if (Lost)
    S->Findings.report({abi::Finding::Untracked,
                        "a kernel made a finding, but the device failed before "
                        "it could be read"});
}

} // namespace gputaint
