//===- Updates.cpp - Sends requests to the runtime's kernel ---------------===//

#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>

namespace gputaint::transfers {

using abi::Request;

std::shared_ptr<Work> trace(Session &S, const Update &Step, Stream In,
                            bool MaySkip) {
  const Request &R = Step.Work;
  auto RowsOf = [&](const Request::Side &Side) {
    if (R.Op != Request::Spread)
      return Rows{Side.Address, R.Width, R.Rows, Side.Pitch};
    return Rows{Side.Address,
                ((R.Layers - 1) * Side.LayerPitch) +
                    ((Side.Runs - 1) * Side.RunPitch) + Side.Width,
                R.Rows, Side.Pitch};
  };
  Rows To = RowsOf(R.To);
  if (To.Width == 0 || To.Count == 0)
    return nullptr;
  ProvenanceMap &Secrets = S->Secrets;
  // The finding's own last step is the copy, so its cause is the source.
  Provenance Copied =
      R.Event ? Secrets.of(R.From.Address ? RowsOf(R.From) : To) : Provenance();
  // The rows that stand for a view with runs or layers cover more than it does.
  bool Replaces = !MaySkip && (R.Op != Request::Spread ||
                               (R.Cleans && R.Layers == 1 && R.To.Runs == 1));
  if (R.From.Address && Replaces)
    Secrets.copy(To, RowsOf(R.From), Step.Where);
  else if (R.From.Address)
    Secrets.add(To, Secrets.of(RowsOf(R.From)), Hop::Copied, Step.Where);
  else if (Replaces && (R.Op == Request::Clear || R.Cleans))
    Secrets.clear(To);
  Secrets.add(To, Step.Added, Hop::Copied, Step.Where);

  StreamKey Key(S.Context, In);
  Launches::followPolling(S, Key);
  if (!R.Event)
    return nullptr;
  return S->Pending.add(
      {Key, Step.Where, nullptr, DeviceMap::eventOf(R), {Copied | Step.Added}});
}

bool serve(Session &S, const Request &Work, Stream In,
           const Provenance &Added) {
  std::shared_ptr Noted = trace(S, {Work, Added, S.Here}, In);
  bool Done = S->Contexts.serve(S, Work, In);
  if (Noted)
    S->Pending.submitted(*Noted);
  return Done;
}

Request guarded(Session &S, Request Work, const Allocation &To,
                bool RunsLater) {
  using enum abi::Finding;
  if (To.HasGuards || RunsLater)
    S->Recorded.addEvent(S, Work,
                         To.isOnHost()                    ? LeakToHost
                         : To.Kind == Allocation::Managed ? LeakToMapped
                                                          : LeakToSink);
  return Work;
}

namespace {

/// Makes the requests that give a range the taint \p New, and passes each to
/// \p Serve. If that is told to wait, it must, since the request reads a
/// staging buffer.
template <typename Fn>
bool forEachRequest(Session &S, const Location &To, const Bits &New, Fn Serve) {
  uint64_t Size = New.size(), Count = New.count();
  if (!To.In->IsOnMap || (Count != 0 && !Devices::announceSecrets(S)))
    return false;
  if (Count == 0 || Count == Size)
    return Serve(
        S->Map->request(Count ? Request::Set : Request::Clear, To, Size),
        false);

  constexpr uint64_t ChunkBytes = DeviceMap::StagingBytes * 8;
  uint64_t Staging = S->Map->takeStaging();
  if (!Staging)
    return false;
  for (uint64_t Done = 0; Done < Size; Done += ChunkBytes) {
    Request Work = S->Map->request(Request::Copy, To + Done,
                                   std::min(ChunkBytes, Size - Done));
    Work.Staged = Staging;
    if (!S->Device.write(Staging, New.words() + (Done / abi::BytesPerWord),
                         abi::wordsFor(Work.Width) * sizeof(uint32_t)) ||
        !Serve(Work, true) || !To.In->IsOnMap)
      return false;
  }
  S->Map->returnStaging(Staging);
  return true;
}

} // namespace

bool writeTaint(Session &S, const Location &To, const Bits &New, Stream In,
                bool Checks) {
  return forEachRequest(S, To, New, [&](const Request &Work, bool MustWait) {
    return serve(S, Checks ? guarded(S, Work, *To.In) : Work, In) &&
           (!MustWait || Devices::waitForStream(S, In));
  });
}

bool writeTaintNow(Session &S, const Location &To, const Bits &New) {
  return forEachRequest(S, To, New, [&](const Request &Work, bool) {
    return S->Contexts.serveNow(S, Work, *To.In);
  });
}

} // namespace gputaint::transfers
