//===- Plans.cpp - Taint follows a graph's copies and fills ---------------===//
//
// A graph runs later, and many times, so all the work is the device's, and none
// can be left out because there is no secret yet.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Tracker.h"

namespace gputaint {

using abi::Request;

bool Tracker::plans() {
  Lock Held(Mutex);
  return tracking() && start();
}

/// The device can find the leak, but can neither withhold it nor mark pageable
/// memory. So that must not be where secrets are accepted.
std::optional<PlannedTransfer> Tracker::planDownload(const Transfer &T,
                                                     const Location &From) {
  if (withholds() || !Results.Accepted.entries().empty() ||
      HostAllowed.overlaps(T.toRow(0), T.toSpan()) ||
      Device.isDeviceMemory(T.To))
    return std::nullopt;
  Allocation Host;
  Host.Kind = Allocation::Pinned;
  Request Work =
      Map->request(Request::Inspect, From, T.Width, T.Rows, T.FromPitch);
  return PlannedTransfer{
      guarded(Work, Host, true), std::nullopt, {}, Stacks.capture()};
}

std::optional<PlannedTransfer> Tracker::plan(const Transfer &T,
                                             bool MayDeliver) {
  Lock Held(Mutex);
  PlannedTransfer Plan;
  if (T.Width == 0 || T.Rows == 0)
    return Plan;
  Location To = locate(T.To, T.toSpan()),
           From = T.From ? locate(T.From, T.fromSpan()) : Location();
  if (Map && From && !To)
    return planDownload(T, From);
  if (!Map || !To || (T.From && !From && Device.isDeviceMemory(T.From)))
    return std::nullopt;

  Plan.Where = Stacks.capture();
  To.In->TaintedByHost = true;
  Plan.Work = Map->request(From ? Request::Copy : Request::Clear, To, T.Width,
                           T.Rows, T.ToPitch);
  if (From) {
    Plan.Work.From = From.side(T.FromPitch);
    Plan.Work.Op =
        MayDeliver && withholdsIn(*To.In) && From.In->Kind != Allocation::Array
            ? Request::Deliver
            : Request::Copy;
  } else if (T.From) {
    Plan.Pageable = T;
  }
  for (SourceRule *Rule : T.From && (!From || From.In->isOnHost())
                              ? To.In->Rules
                              : std::vector<SourceRule *>()) {
    if (Rule->End <= To.Offset || To.Offset + T.toSpan() <= Rule->Begin)
      continue;
    if (To.Offset < Rule->Begin || Rule->End < To.Offset + T.toSpan() ||
        !announceSecrets())
      return std::nullopt;
    Rule->Used = true;
    Plan.Added |= sourceOf(*Rule);
    Plan.Work.Op = Request::Set;
    Plan.Pageable.reset();
  }
  if (To.In->Declared) {
    Plan.Work.Op = Request::Set;
    Plan.Added |= Secrets.ofSource(To.In->Declared);
  }
  Plan.Work = guarded(Plan.Work, *To.In, true);
  return Plan;
}

Tracker::Ticket Tracker::launchingGraph(const GraphWork &Planned, Stream In) {
  Lock Held(Mutex);
  int Ordinal = Device.current();
  open(Ordinal);
  if (start() && Map && !Map->update())
    reportUntracked("the taint map could not be brought up to date");
  ++Results.Launches;
  ++LaunchesBegun;
  bool NeedsStack = false;
  StackDepot::Id Here = SecretsLive ? Stacks.capture() : StackDepot::None;
  Ticket Noted;
  for (const auto &Step : Planned.Steps) {
    if (const auto *Plan = std::get_if<PlannedTransfer>(&Step)) {
      if (const std::optional<Transfer> &T = Plan->Pageable;
          T && HostTaint.overlaps(T->fromRow(0), T->fromSpan()))
        reportUntracked("a graph copies secrets from pageable memory; pin it");
      if (std::shared_ptr Copy =
              SecretsLive ? follow(*Plan, In, Planned.MaySkip) : nullptr)
        Noted.push_back(Copy);
      continue;
    }
    const auto &[Stub, Grid, Block, Packed] = std::get<SavedLaunch>(Step);
    NeedsStack |= prepareLaunch(Stub, Ordinal);
    if (!SecretsLive)
      continue;
    // The next step needs the provenance that this one leaves.
    for (const std::shared_ptr<Work> &Each : noteLaunch(
             {Stub, Grid, Block, nullptr, Packed}, {Ordinal, In}, Here)) {
      Secrets.store(Each->Launch, Each->Read);
      Noted.push_back(Each);
    }
  }
  followPolling(StreamKey(Ordinal, In));
  Held.unlock();
  if (NeedsStack)
    Device.growStacks(Ordinal);
  return Noted;
}

void Tracker::launchedGraph(const Ticket &Noted) {
  Lock Held(Mutex);
  for (const std::shared_ptr<Work> &Each : Noted)
    Pending.submitted(*Each);
}

} // namespace gputaint
