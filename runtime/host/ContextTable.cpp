//===- ContextTable.cpp - The program's contexts, and waits ---------------===//

#include "runtime/host/ContextTable.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

void ContextTable::enter(Session &S, VendorApi::Role Role) {
  Opened.insert(S.Context);
  if (Role == VendorApi::Role::Member && !Linked.contains(S.Context))
    prepareMap(S);
  S->Frees.collectOldest(S);
}

bool ContextTable::prepareMap(Session &S) {
  if (!S->Mode.tracks() || S->Mode.HasFinished || Opened.empty())
    return false;
  // A context that was opened before any tracked library was loaded has no role
  // yet. Opening it again decides the roles of all.
  if (int Any = *Opened.begin(); !S->Map)
    S.unlocked([&] { S->Vendor.open(Any, true); });
  for (int Each : S->Vendor.members())
    if (Opened.contains(Each))
      Members.insert(Each);
  if (!S->Map && !Members.empty()) {
    S->Mode.chooseLayout(S->Mode.layout());
    std::unique_ptr New =
        DeviceMap::create(S->Vendor, S->Mode.layout(), S->Settings.withholds());
    if (New && S->Labels.hasUnlabelled())
      New->checkAllEight();
    if (!New || (S->Mode.SecretsLive && !New->activate()))
      return false;
    S->Map = std::move(New);
    S->Allocations.attachAll(S);
    S->Stale.start(S);
  }
  // Linking a module may wait for its context. That is harmless now, since the
  // program has only just begun to use the context.
  for (int Each : std::set(Members))
    if (S->Map && Linked.insert(Each).second)
      S->Modules.linkAll(S, Each);
  return S->Map != nullptr;
}

bool ContextTable::announceSecrets(Session &S) {
  return S->Mode.SecretsLive.exchange(true) ||
         (S->Stale.start(S) && (!S->Map || S->Map->activate()));
}

void ContextTable::close(Session &S, int Context) {
  bool WasMember = Members.erase(Context) != 0;
  bool IsLast = WasMember && Members.empty();
  Opened.erase(Context);
  Linked.erase(Context);
  S->Vendor.close(Context);
  if (!WasMember || !S->Map)
    return;
  S->Frees.forgetSlots(Context);
  S->Graphs.forget(Context);
  if (!IsLast && S->Map->leaveDevice(Context))
    return;
  if (!IsLast)
    S->Map->disconnect();
  if (S->Mode.SecretsLive && !S->Allocations.tracked().empty()) {
    S->Findings.reportUntracked(
        S, "the taint map was lost with a device that was reset");
    S->Mode.TaintIsUnknown = true;
  } else {
    S->Mode.SecretsLive = S->Host.Taint.overlaps(0, UINT64_MAX);
  }
  dropMap(S);
}

/// Drops the map. The next call that needs one makes a new map, in which all
/// memory is clean.
void ContextTable::dropMap(Session &S) {
  S->Modules.forgetLinks(S);
  for (const auto &[Address, A] : S->Allocations.tracked())
    A->IsOnMap = false;
  S->Provenances.HeapNode = 0;
  S->Map.reset();
  Linked.clear();
}

bool ContextTable::serve(Session &S, const abi::Request &Work,
                         Stream In) const {
  if (!S->Map || !S->Map->update())
    return false;
  if (isMember(S.Context))
    return S.unlocked([&] { return S->Vendor.serve(Work, In); });
  // The service kernel could not reach the map from this context. So wait for
  // the stream, and then run the request in a member.
  return waitForStream(S, In) && S->Map &&
         S->Vendor.serveNow(Work, VendorApi::FirstMember);
}

bool ContextTable::serveNow(Session &S, const abi::Request &Work,
                            const Allocation &A) const {
  return S->Map->update() &&
         S->Vendor.serveNow(Work, isMember(A.Owner) ? A.Owner
                                                    : VendorApi::FirstMember);
}

ContextTable::Moment ContextTable::now(Session &S) {
  return {S->Pending.now(), S->Launches.Unsubmitted == 0
                                ? S->Launches.StartedCount
                                : S->Launches.FinishedCount};
}

void ContextTable::collect(Session &S) {
  S->Events.collect(S);
  S->Frees.collect(S);
}

void ContextTable::onWaitFinished(Session &S, Moment Start, int Context,
                                  std::optional<Stream> Which) {
  collect(S);
  if (Which || Opened.size() > 1)
    return S->Pending.forgetFinished(Start.Clock, Context, Which);
  if (!Opened.contains(Context))
    return;
  S->Pending.forgetFinished(Start.Clock);
  S->Launches.FinishedCount =
      std::max(S->Launches.FinishedCount, Start.Launches);
}

bool ContextTable::waitForStream(Session &S, Stream Which) {
  Moment Start = now(S);
  bool DeviceWorks = S.unlocked([&] { return S->Vendor.synchronize(Which); });
  if (DeviceWorks)
    S->Contexts.onWaitFinished(S, Start, S.Context, Which);
  else
    collect(S);
  return DeviceWorks;
}

VendorApi::WaitResult ContextTable::waitForContext(Session &S, int Context,
                                                   bool AsFree) {
  Moment Start = now(S);
  VendorApi::WaitResult Outcome =
      S.unlocked([&] { return S->Vendor.synchronizeContext(Context, AsFree); });
  if (Outcome == VendorApi::WaitResult::Done)
    onWaitFinished(S, Start, Context, std::nullopt);
  else
    collect(S);
  return Outcome;
}

bool ContextTable::waitForAll(Session &S) {
  Moment Start = now(S);
  bool DeviceWorks = true;
  for (int Each : std::set(Opened))
    DeviceWorks &= waitForContext(S, Each) == VendorApi::WaitResult::Done;
  if (DeviceWorks) {
    S->Pending.forgetFinished(Start.Clock);
    S->Launches.FinishedCount =
        std::max(S->Launches.FinishedCount, Start.Launches);
  }
  return DeviceWorks;
}

} // namespace gputaint
