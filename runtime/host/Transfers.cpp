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
#include <bit>
#include <utility>

namespace gputaint {

using abi::Request;

bool Tracker::followsTransfers() {
  if (!tracking())
    return false;
  open(Device.current());
  // A module may declare secrets, which shows when it is linked.
  bool Started = start();
  if (Graph.allSources().empty() && Rules.empty() && !SecretsLive)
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
    Done = Map->serve(
        Map->request(Request::Set, To, T.Width, T.Rows, T.ToPitch), T.In);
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

bool Tracker::bringSecrets(Allocation &To, const std::set<NodeId> &From,
                           Flows::Edge::KindTy How) {
  if (From.empty())
    return true;
  StackDepot::Id Here = Stacks.capture();
  for (NodeId Each : From)
    Graph.connect(Each, To.Node, {How, Here});
  return announceSecrets();
}

/// Makes \p Work report the secrets that it puts where \p To allows none. If
/// it runs later, \p To may have been forbidden by then.
Request Tracker::guarded(Request Work, const Allocation &To,
                         const std::set<NodeId> &From, bool RunsLater) {
  if (!To.HasGuards && !RunsLater)
    return Work;
  using enum abi::Finding;
  uint64_t Index = eventFor({Stacks.capture(),
                             To.isOnHost()                    ? LeakToHost
                             : To.Kind == Allocation::Managed ? LeakToMapped
                                                              : LeakToSink,
                             Work.Op == Request::Deliver});
  std::set<NodeId> &Known = CopySites[Index].second;
  // Buffers that have gone without ever holding a secret need no remembering.
  if (std::has_single_bit(Known.size()) && Known.size() > 16)
    std::erase_if(Known, [&](NodeId Each) { return !Graph.contains(Each); });
  Known.insert(From.begin(), From.end());
  Map->addEvent(Work, Index);
  return Work;
}

bool Tracker::copyWithinMap(const Transfer &T, const Location &To,
                            const Location &From, Request::OpTy Op) {
  if (!SecretsLive)
    return true;
  Request Work = Map->request(Op, To, T.Width, T.Rows, T.ToPitch);
  Work.From = From.side(T.FromPitch);
  // A kernel that is still queued may yet write a secret to the source.
  return bringSecrets(*To.In, {From.In->Node}) &&
         Map->serve(guarded(Work, *To.In, {From.In->Node}), T.In);
}

bool Tracker::upload(Lock &Held, const Transfer &T, const Location &To) {
  if (!T.From || !HostTaint.overlaps(T.fromRow(0), T.fromSpan()))
    return isKnownClean(*To.In) ||
           Map->serve(
               Map->request(Request::Clear, To, T.Width, T.Rows, T.ToPitch),
               T.In);
  for (uint64_t Row = 0; Row < T.Rows; ++Row)
    if (!writeTaint(Held, {To.In, To.Offset + (Row * T.ToPitch)},
                    HostTaint.read(T.fromRow(Row), T.Width), T.In, true))
      return false;
  return true;
}

bool Tracker::writeTaint(Lock &Held, const Location &To, const Marks &New,
                         Stream In, bool Check) {
  auto Serve = [&](const Request &Work) {
    return Map->serve(Check ? guarded(Work, *To.In, New.Sources) : Work, In);
  };
  uint64_t Size = New.Bytes.size(), Count = New.Bytes.count();
  if (!bringSecrets(*To.In, New.Sources))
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
    if (!Device.write(Staging, New.Bytes.words() + (Done / abi::BytesPerWord),
                      abi::wordsFor(Work.Width) * sizeof(uint32_t)) ||
        !Serve(Work) || !wait(Held, In) || !To.In->IsOnMap || !Map)
      return false;
  }
  Map->returnStaging(Staging);
  return true;
}

/// Of the source's whole span. If it is on the map, the marks name its node.
std::optional<Marks> Tracker::taintOfSource(Lock &Held, const Transfer &T,
                                            const Location &From) {
  if (!From)
    return T.From && HostTaint.overlaps(T.fromRow(0), T.fromSpan())
               ? HostTaint.read(T.fromRow(0), T.fromSpan())
               : Marks();
  if (isKnownClean(*From.In))
    return Marks();
  if (!wait(Held, T.In) || !Map || !From.In->IsOnMap)
    return std::nullopt;
  std::optional<Bits> Taint = Map->readTaint(From, T.fromSpan());
  if (!Taint)
    return std::nullopt;
  return Marks{std::move(*Taint), {From.In->Node}};
}

/// The destination is ordinary host memory, or device memory of unknown origin.
bool Tracker::download(Lock &Held, const Transfer &T, const Location &From) {
  std::optional<Marks> Whole = taintOfSource(Held, T, From);
  if (!Whole)
    return false;
  bool Tainted = Whole->Bytes.any(),
       ToHost = !Tainted || !Device.isDeviceMemory(T.To);
  Bits Leaked(Whole->Bytes.size());
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    HostTaint.clear(T.toRow(Row), T.Width);
    if (!Tainted)
      continue;
    Marks Arrived{Whole->Bytes.slice(Row * T.FromPitch, T.Width),
                  Whole->Sources};
    if (ToHost) {
      HostTaint.add(T.toRow(Row), Arrived);
      Arrived.Bytes.subtract(HostAllowed.read(T.toRow(Row), T.Width).Bytes);
    }
    Leaked.merge(Row * T.FromPitch, Arrived.Bytes, 0, T.Width);
  }
  if (Leaked.any())
    Results.add(leakOfCopy(ToHost ? abi::Finding::LeakToHost
                                  : abi::Finding::LeakToUnknown,
                           From, Leaked),
                Whole->Sources);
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
      if (!Map || !bringSecrets(*To.In, {sourceOf(*Rule)}) ||
          !Map->serve(Map->request(Request::Set, {To.In, Begin}, End - Begin,
                                   RowsAtOnce, T.ToPitch),
                      T.In))
        return false;
    }
  }
  return true;
}

} // namespace gputaint
