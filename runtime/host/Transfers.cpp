//===- Transfers.cpp - Taint follows copies and fills ---------------------===//
//
// Between allocations, the runtime's kernel copies the bits in the program's
// stream and finds leaks itself, so nothing waits. Ordinary host memory has its
// marks on the host; a copy with it may wait for its stream, as the vendor's
// may.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Tracker.h"

#include <algorithm>
#include <utility>

namespace gputaint {

using abi::Request;

bool Tracker::followsTransfers() {
  // A copy to a variable may be all that the program does on a device, and then
  // that variable must still be erased.
  open(Device.current());
  // A module may declare secrets, which shows when it is linked.
  bool Started = start();
  if (!tracking())
    return false;
  if (!Graph.hasSources() && Rules.empty() && !SecretsLive)
    return false;
  if (!Started && !Finished)
    reportUntracked("the taint map could not be set up");
  return Started;
}

void Tracker::transferred(const Transfer &T) {
  Lock Held(Mutex);
  if (T.Width == 0 || T.Rows == 0 || !followsTransfers())
    return;

  Location To = locate(T.To, T.toSpan());
  Location From = T.From ? locate(T.From, T.fromSpan()) : Location();
  bool UnknownSource = T.From && !From && Device.isDeviceMemory(T.From);
  if ((UnknownSource && SecretsLive) ||
      (!To && overlapsAllocation(T.To, T.toSpan())) ||
      (T.From && !From && overlapsAllocation(T.From, T.fromSpan())))
    reportUntracked(
        "a copy used memory that is not within one known allocation");

  bool Done = false;
  if (!To)
    Done = download(Held, T, From);
  else if (To.In->Declared)
    Done = copyToDeclared(T, To, From);
  else
    Done = From ? copyWithinMap(T, To, From) : upload(Held, T, To);

  bool FromHost = From ? From.In->isOnHost() : T.From && !UnknownSource;
  if (To && FromHost)
    Done &= applyRules(T, To);
  // The program may rely on the copy being complete, in any stream.
  if (To && T.Blocking && SecretsLive &&
      (FromHost || To.In->Kind != Allocation::Device || Opened.size() > 1))
    Done &= wait(Held, T.In);
  if (!Done)
    reportUntracked("the taint map could not follow a copy");
}

bool Tracker::isKnownClean(const Allocation &A) const {
  return !SecretsLive ||
         (!A.TaintedByHost && A.Born == LaunchesBegun && !HasUnseenLaunches &&
          A.Kind != Allocation::Symbol && A.Kind != Allocation::Heap);
}

bool Tracker::announceSecrets() {
  return std::exchange(SecretsLive, true) || Map->activate();
}

Rows Tracker::rowsOf(const Transfer &T, const Location &At, bool IsSource) {
  uint64_t OnHost = IsSource ? T.fromRow(0) : T.toRow(0);
  return {At ? At.rangeOnMap(0).Begin : OnHost, T.Width, T.Rows,
          IsSource ? T.FromPitch : T.ToPitch};
}

std::shared_ptr<Work> Tracker::follow(const PlannedTransfer &Plan, Stream In,
                                      bool MaySkip) {
  const Request &R = Plan.Work;
  auto RowsOf = [&](const Request::Side &S) {
    if (R.Op != Request::Spread)
      return Rows{S.Address, R.Width, R.Rows, S.Pitch};
    return Rows{S.Address,
                ((R.Layers - 1) * S.LayerPitch) + ((S.Runs - 1) * S.RunPitch) +
                    S.Width,
                R.Rows, S.Pitch};
  };
  Rows To = RowsOf(R.To);
  if (To.Width == 0 || To.Count == 0)
    return nullptr;
  // The rows that stand for a view with runs or layers cover more than it does.
  bool Replaces = !MaySkip && (R.Op != Request::Spread ||
                               (R.Cleans && R.Layers == 1 && R.To.Runs == 1));
  if (R.From.Address && Replaces)
    Secrets.copy(To, RowsOf(R.From), Plan.Where);
  else if (R.From.Address)
    Secrets.add(To, Secrets.of(RowsOf(R.From)), Hop::Copied, Plan.Where);
  else if (Replaces && (R.Op == Request::Clear || R.Cleans))
    Secrets.clear(To);
  Secrets.add(To, Plan.Added, Hop::Copied, Plan.Where);

  if (!R.Event && Pending.polling().empty())
    return nullptr;
  StreamKey Key(Device.current(), In);
  followPolling(Key);
  if (!R.Event)
    return nullptr;
  // The finding's own last step is the copy, so its cause is the source.
  Provenance Copied = Secrets.of(R.From.Address ? RowsOf(R.From) : To);
  return Pending.add(
      {Key, Plan.Where, nullptr, DeviceMap::eventOf(R), {Copied | Plan.Added}});
}

bool Tracker::serve(const Request &Work, Stream In, const Provenance &Added) {
  StackDepot::Id Here =
      Work.From.Address || Added ? Stacks.capture() : StackDepot::None;
  std::shared_ptr Noted = follow({Work, std::nullopt, Added, Here}, In);
  bool Done = Map->serve(Work, In);
  if (Noted)
    Pending.submitted(*Noted);
  return Done;
}

/// Makes \p Work report the secrets that it puts where \p To allows none. If
/// it runs later, \p To may have been forbidden by then.
Request Tracker::guarded(Request Work, const Allocation &To, bool RunsLater) {
  if (!To.HasGuards && !RunsLater)
    return Work;
  using enum abi::Finding;
  uint64_t Index = eventFor({Stacks.capture(),
                             To.isOnHost()                    ? LeakToHost
                             : To.Kind == Allocation::Managed ? LeakToMapped
                                                              : LeakToSink,
                             Work.Op == Request::Deliver});
  Map->addEvent(Work, Index);
  return Work;
}

bool Tracker::copyWithinMap(const Transfer &T, const Location &To,
                            const Location &From, Request::OpTy Op) {
  if (!SecretsLive)
    return true;
  Request Work = Map->request(Op, To, T.Width, T.Rows, T.ToPitch);
  Work.From = From.side(T.FromPitch);
  return serve(guarded(Work, *To.In), T.In);
}

/// A variable that is declared secret stays so, whatever is copied to it.
bool Tracker::copyToDeclared(const Transfer &T, const Location &To,
                             const Location &From) {
  Request Work = Map->request(Request::Set, To, T.Width, T.Rows, T.ToPitch);
  if (T.From)
    Work.From = {rowsOf(T, From, true).Address, T.FromPitch};
  return serve(Work, T.In, Secrets.ofSource(To.In->Declared));
}

bool Tracker::upload(Lock &Held, const Transfer &T, const Location &To) {
  if (!T.From || !HostTaint.overlaps(T.fromRow(0), T.fromSpan()))
    return isKnownClean(*To.In) ||
           serve(Map->request(Request::Clear, To, T.Width, T.Rows, T.ToPitch),
                 T.In);
  Secrets.copy(rowsOf(T, To, false), rowsOf(T, {}, true), Stacks.capture());
  for (uint64_t Row = 0; Row < T.Rows; ++Row)
    if (!writeTaint(Held, {To.In, To.Offset + (Row * T.ToPitch)},
                    HostTaint.read(T.fromRow(Row), T.Width), T.In, true))
      return false;
  return true;
}

/// The bytes must have their provenance already.
bool Tracker::writeTaint(Lock &Held, const Location &To, const Bits &New,
                         Stream In, bool Check) {
  auto Serve = [&](const Request &Work) {
    return serve(Check ? guarded(Work, *To.In) : Work, In);
  };
  uint64_t Size = New.size(), Count = New.count();
  if (Count != 0 && !announceSecrets())
    return false;
  if (Count == 0 || Count == Size)
    return Serve(Map->request(Count ? Request::Set : Request::Clear, To, Size));

  constexpr uint64_t ChunkBytes = DeviceMap::StagingBytes * 8;
  uint64_t Staging = Map->takeStaging();
  if (!Staging)
    return false;
  for (uint64_t Done = 0; Done < Size; Done += ChunkBytes) {
    Request Work = Map->request(Request::Copy, {To.In, To.Offset + Done},
                                std::min(ChunkBytes, Size - Done));
    Work.Staged = Staging;
    if (!Device.write(Staging, New.words() + (Done / abi::BytesPerWord),
                      abi::wordsFor(Work.Width) * sizeof(uint32_t)) ||
        !Serve(Work) || !wait(Held, In) || !To.In->IsOnMap || !Map)
      return false;
  }
  Map->returnStaging(Staging);
  return true;
}

/// Of the source's whole span. It is empty if the source is known to be clean.
std::optional<Bits> Tracker::taintOfSource(Lock &Held, const Transfer &T,
                                           const Location &From) {
  if (!From)
    return T.From && HostTaint.overlaps(T.fromRow(0), T.fromSpan())
               ? HostTaint.read(T.fromRow(0), T.fromSpan())
               : Bits();
  if (isKnownClean(*From.In))
    return Bits();
  if (!wait(Held, T.In) || !Map || !From.In->IsOnMap)
    return std::nullopt;
  return Map->readTaint(From, T.fromSpan());
}

/// The destination is ordinary host memory, or device memory of unknown origin.
bool Tracker::download(Lock &Held, const Transfer &T, const Location &From) {
  std::optional<Bits> Whole = taintOfSource(Held, T, From);
  if (!Whole)
    return false;
  bool Tainted = Whole->any(),
       ToHost = !Tainted || !Device.isDeviceMemory(T.To);
  Bits Leaked(Whole->size());
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    HostTaint.clear(T.toRow(Row), T.Width);
    if (!Tainted)
      continue;
    Bits Arrived = Whole->slice(Row * T.FromPitch, T.Width);
    if (ToHost) {
      HostTaint.add(T.toRow(Row), Arrived);
      Arrived.subtract(HostAllowed.read(T.toRow(Row), T.Width));
    }
    Leaked.merge(Row * T.FromPitch, Arrived, 0, T.Width);
  }
  if (Leaked.any())
    reportCopy(ToHost ? abi::Finding::LeakToHost : abi::Finding::LeakToUnknown,
               T, From, Leaked);
  if (Tainted)
    Secrets.copy(rowsOf(T, {}, false), rowsOf(T, From, true), Stacks.capture());
  else if (!overlapsAllocation(T.To, T.toSpan()))
    Secrets.clear(rowsOf(T, {}, false));
  return true;
}

bool Tracker::applyRules(const Transfer &T, const Location &To) {
  for (SourceRule *Rule : To.In->Rules) {
    bool CoversAll =
        Rule->Begin <= To.Offset && To.Offset + T.toSpan() <= Rule->End;
    uint64_t RowsAtOnce = CoversAll ? T.Rows : 1;
    for (uint64_t Row = 0; Row < T.Rows; Row += RowsAtOnce) {
      uint64_t Start = To.Offset + (Row * T.ToPitch);
      uint64_t Begin = std::max(Start, Rule->Begin),
               End = std::min(Start + T.Width, Rule->End);
      if (Begin >= End)
        continue;
      Rule->Used = true;
      if (!Map || !announceSecrets() ||
          !serve(Map->request(Request::Set, {To.In, Begin}, End - Begin,
                              RowsAtOnce, T.ToPitch),
                 T.In, sourceOf(*Rule)))
        return false;
    }
  }
  return true;
}

} // namespace gputaint
