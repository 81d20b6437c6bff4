//===- Events.cpp - Turns the device's events into findings ---------------===//

#include "runtime/host/Events.h"

#include "common/Text.h"
#include "runtime/host/Runtime.h"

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

/// An occurrence, with all that must be looked up before the lock is dropped.
struct Explained {
  Occurrence New;
  /// These are copies, since pending work is soon forgotten.
  std::vector<Work> Suspects;
  /// For an event of the runtime's own kernel.
  std::optional<Events::CopySite> Copy;
  /// The first byte that it has leaked. One place may leak into several
  /// allocations, and this names the lowest.
  Location To;
  Finding Outline;
};

void nameLaunch(Finding &F, const Work &W, StackDepot &Stacks) {
  F.Kernel = W.Launch->Kernel->Name;
  F.LaunchFrames = Stacks.read(W.Where);
  // With line tables alone, the launch's stub has the kernel's name.
  if (F.LaunchFrames.size() > 1 && !F.Frames.empty() &&
      F.LaunchFrames.front().Function == F.Frames.back().Function)
    F.LaunchFrames.erase(F.LaunchFrames.begin());
}

/// Names the kernel of the first occurrence, and the place of its launch, if
/// all the launches that may have made it agree.
void addLaunch(Finding &F, const Explained &Each, StackDepot &Stacks) {
  std::vector<const Work *> List;
  List.reserve(Each.Suspects.size());
  for (const Work &W : Each.Suspects)
    List.push_back(&W);
  prefer(List, [&](const Work *W) {
    return W->IsMerged ||
           std::ranges::count(W->Launch->Writes, Each.New.Totals.Origin,
                              &Footprint::Reach::Origin) != 0;
  });
  auto AllAgree = [&](auto Get) {
    return !List.empty() && std::ranges::all_of(List, [&](const Work *W) {
      return Get(*W) == Get(*List.front());
    });
  };
  if (!AllAgree([](const Work &W) { return W.Launch->Kernel->Name; }))
    return;
  nameLaunch(F, *List.front(), Stacks);
  if (!AllAgree([](const Work &W) { return W.Where; }))
    F.LaunchFrames.clear();
}

/// One event counts the stores of every launch that runs its code. So it is
/// suppressed only if each launch that may have made it is, and otherwise the
/// finding names one that is not.
Suppressions::Entry *suppressionOf(Session &S, Finding &F,
                                   const Explained &Each) {
  Suppressions &Accepted = S->Results.Accepted;
  if (Each.Copy || Each.Suspects.empty() || Accepted.entries().empty())
    return Accepted.match(F);
  Suppressions::Entry *Rule = nullptr;
  for (const Work &W : Each.Suspects) {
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

/// A store picks its event by the kind of its whole block. Where a block has
/// bytes of several kinds, the address tells which one the store reached.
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

/// Fills in what needs no host stack.
void outline(Session &S, Explained &Each) {
  const abi::Event &E = Each.New.Totals;
  Finding &F = Each.Outline;
  F.Count = Each.New.Count;
  F.Bytes = Each.New.Bytes;
  std::optional Leaked = leakedRange(E);
  if (Leaked)
    Each.To = S->Memory.locate(reinterpret_cast<void *>(Leaked->Begin), 1);
  if (Each.Copy) {
    F.Kind = Each.Copy->Kind;
    F.Withheld = Each.Copy->Withheld;
    if (Each.Copy->Where == StackDepot::None)
      F.Notes = {concat("stands for all further copies: the device keeps ",
                        DeviceMap::CopyEvents, " places")};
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

void report(Session &S, const Explained &Each) {
  Finding F = Each.Outline;
  if (std::optional Leaked = leakedRange(Each.New.Totals); Leaked && Each.To) {
    const Location &To = Each.To;
    uint64_t End = To.Offset + (Leaked->End - Leaked->Begin);
    F.Range = Findings::extent(S, *To.In,
                               {To.Offset, std::min(To.In->Size, End)}, true);
  }
  if (Each.Copy)
    F.Frames = S->Stacks.read(Each.Copy->Where);
  else
    addLaunch(F, Each, S->Stacks);
  Cause From;
  for (const Work &W : Each.Suspects) {
    From.Secrets |= W.Read.Secrets;
    if (W.Read.Node)
      From.Kernels.insert(W.Read.Node);
  }
  Suppressions::Entry *Rule = suppressionOf(S, F, Each);
  Findings::add(S, std::move(F), From, Rule);
}

} // namespace

void Events::addEvent(Session &S, abi::Request &Work, abi::Finding Kind) {
  // The last few events stand for all further places, one for each kind.
  constexpr uint64_t MaxPlaces =
      DeviceMap::CopyEvents - (uint64_t(2) * abi::FindingKinds);
  CopySite Site{S.Here, Kind, Work.Op == abi::Request::Deliver};
  if (CopySites.size() >= MaxPlaces && !CopyEvents.contains(Site))
    Site.Where = StackDepot::None;
  auto [Entry, IsNew] = CopyEvents.try_emplace(Site, CopySites.size());
  if (IsNew)
    CopySites.push_back(Site);
  S->Map->addEvent(Work, Entry->second);
}

void Events::collect(Session &S, bool IsFinal) {
  if (!S->Map || S->Mode.HasFinished)
    return;
  bool Lost = false;
  std::vector<Explained> All;
  for (const Occurrence &New : S->Map->readEvents(IsFinal, Lost)) {
    Explained &Each = All.emplace_back();
    Each.New = New;
    for (const Work *W : suspectsOf(New, *New.Place, S->Pending.all()))
      Each.Suspects.push_back(*W);
    if (New.Key == DeviceMap::CopyKey)
      Each.Copy = CopySites[New.Index];
    outline(S, Each);
    // The device's range covers all occurrences, so only the first time does it
    // surely lie in memory whose guards the host still knows.
    Finding &F = Each.Outline;
    std::pair Own(F.Kind, F.Withheld);
    auto &First =
        FirstKinds.try_emplace({New.Key, New.Index}, Own).first->second;
    if (New.Count == New.Totals.Count && New.Bytes == New.Totals.Bytes)
      First = Own;
    std::tie(F.Kind, F.Withheld) = First;
  }
  // Events are numbered in program order, which so decides within a launch.
  std::ranges::sort(All, {}, [](const Explained &Each) {
    return std::tuple(Each.Suspects.empty() ? 0 : Each.Suspects.front().Added,
                      Each.New.Key, Each.New.Index);
  });
  for (Explained &Each : All)
    S->Found.later([Each = std::move(Each)](Session &S) { report(S, Each); });
  if (Lost)
    S->Found.report({abi::Finding::Untracked,
                     "a kernel made a finding, but the device failed before "
                     "it could be read"});
}

} // namespace gputaint
