//===- Devices.cpp - The program's contexts, and waits --------------------===//

#include "runtime/host/Devices.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

void Devices::enter(Session &S, Driver::Role Role) {
  Opened.insert(S.Context);
  if (Role == Driver::Role::Member && !Linked.contains(S.Context))
    prepareMap(S);
  S->Frees.collectOldest(S);
}

bool Devices::prepareMap(Session &S) {
  if (!S->Mode.tracks() || S->Mode.HasFinished || Opened.empty())
    return false;
  // A context that was opened before any tracked library was loaded has no role
  // yet. Opening it again decides the roles of all.
  if (int Any = *Opened.begin(); !S->Map)
    S.unlocked([&] { S->Device.open(Any, true); });
  for (int Each : S->Device.members())
    if (Opened.contains(Each))
      Members.insert(Each);
  if (!S->Map && !Members.empty()) {
    S->Mode.chooseLayout(S->Mode.layout());
    std::unique_ptr New =
        DeviceMap::create(S->Device, S->Mode.layout(), S->Settings.withholds());
    if (New && S->Named.hasUnlabelled())
      New->checkAllEight();
    if (!New || (S->Mode.SecretsLive && !New->activate()))
      return false;
    S->Map = std::move(New);
    S->Memory.attachAll(S);
    S->Unwritten.start(S);
  }
  // Linking a module may wait for its context. That is harmless now, since the
  // program has only just begun to use the context.
  for (int Each : std::set(Members))
    if (S->Map && Linked.insert(Each).second)
      S->Code.linkAll(S, Each);
  return S->Map != nullptr;
}

bool Devices::announceSecrets(Session &S) {
  return S->Mode.SecretsLive.exchange(true) ||
         (S->Unwritten.start(S) && (!S->Map || S->Map->activate()));
}

void Devices::close(Session &S, int Context) {
  bool WasMember = Members.erase(Context) != 0;
  bool IsLast = WasMember && Members.empty();
  Opened.erase(Context);
  Linked.erase(Context);
  S->Device.close(Context);
  if (!WasMember || !S->Map)
    return;
  S->Frees.forgetSlots(Context);
  S->Planned.forget(Context);
  if (!IsLast && S->Map->leaveDevice(Context))
    return;
  if (!IsLast)
    S->Map->disconnect();
  if (S->Mode.SecretsLive && !S->Memory.tracked().empty()) {
    S->Found.untracked(S,
                       "the taint map was lost with a device that was reset");
    S->Mode.TaintIsUnknown = true;
  } else {
    S->Mode.SecretsLive = S->Host.Taint.overlaps(0, UINT64_MAX);
  }
  dropMap(S);
}

/// Drops the map. The next call that needs one makes a new map, in which all
/// memory is clean.
void Devices::dropMap(Session &S) {
  S->Code.forgetLinks(S);
  for (const auto &[Address, A] : S->Memory.tracked())
    A->IsOnMap = false;
  S->Secrets.HeapNode = 0;
  S->Map.reset();
  Linked.clear();
}

bool Devices::serve(Session &S, const abi::Request &Work, Stream In) const {
  if (!S->Map || !S->Map->update())
    return false;
  if (isMember(S.Context))
    return S.unlocked([&] { return S->Device.serve(Work, In); });
  // The service kernel could not reach the map from this context. So wait for
  // the stream, and then run the request in a member.
  return waitForStream(S, In) && S->Map &&
         S->Device.serveNow(Work, Driver::First);
}

bool Devices::serveNow(Session &S, const abi::Request &Work,
                       const Allocation &A) const {
  return S->Map->update() &&
         S->Device.serveNow(Work, isMember(A.Owner) ? A.Owner : Driver::First);
}

Devices::Moment Devices::now(Session &S) {
  return {S->Pending.now(),
          S->Kernels.Unsubmitted == 0 ? S->Kernels.Begun : S->Kernels.Over};
}

void Devices::collect(Session &S) {
  S->Recorded.collect(S);
  S->Frees.collect(S);
}

void Devices::waited(Session &S, Moment Start, int Context,
                     std::optional<Stream> Which) {
  collect(S);
  if (Which || Opened.size() > 1)
    return S->Pending.retire(Start.Clock, Context, Which);
  if (!Opened.contains(Context))
    return;
  S->Pending.retire(Start.Clock);
  S->Kernels.Over = std::max(S->Kernels.Over, Start.Launches);
}

bool Devices::waitForStream(Session &S, Stream Which) {
  Moment Start = now(S);
  bool Works = S.unlocked([&] { return S->Device.synchronize(Which); });
  if (Works)
    S->Contexts.waited(S, Start, S.Context, Which);
  else
    collect(S);
  return Works;
}

Driver::Waited Devices::waitForContext(Session &S, int Context, bool AsFree) {
  Moment Start = now(S);
  Driver::Waited Outcome =
      S.unlocked([&] { return S->Device.synchronizeContext(Context, AsFree); });
  if (Outcome == Driver::Waited::Done)
    waited(S, Start, Context, std::nullopt);
  else
    collect(S);
  return Outcome;
}

bool Devices::waitForAll(Session &S) {
  Moment Start = now(S);
  bool Works = true;
  for (int Each : std::set(Opened))
    Works &= waitForContext(S, Each) == Driver::Waited::Done;
  if (Works) {
    S->Pending.retire(Start.Clock);
    S->Kernels.Over = std::max(S->Kernels.Over, Start.Launches);
  }
  return Works;
}

} // namespace gputaint
