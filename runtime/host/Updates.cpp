//===- Updates.cpp - Sends requests to the service kernel -----------------===//
//
// These are the functions of Transfers.h that change taint on the map. Each
// request has two halves: trace() applies it to the host's provenance, and
// ContextTable::serve() has the service kernel apply it to the taint.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/ListedFlows.h"
#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>

namespace gputaint::transfers {

using abi::Request;

std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                bool MaySkip) {
  const Request &R = Step.Work;
  if (R.To.IsListed || R.From.IsListed)
    return listed::trace(S, Step, In);
  if (S->Frees.replay(S, R))
    return nullptr;
  auto RowsOf = [&](const Request::Side &Side) {
    if (R.Op != Request::Spread && R.Layers <= 1)
      return Rows{Side.Address, R.Width, R.Rows, Side.Pitch};
    return Rows{Side.Address,
                ((R.Layers - 1) * Side.LayerPitch) +
                    ((Side.Runs - 1) * Side.RunPitch) + Side.Width,
                R.Rows, Side.Pitch};
  };
  Rows To = RowsOf(R.To);
  if (To.Width == 0 || To.Count == 0)
    return nullptr;
  ProvenanceMap &Secrets = S->Provenances;
  // A finding's routes end with this copy, so its cause is the provenance from
  // before the copy.
  Provenance Copied =
      R.Event ? Secrets.of(R.From.Address ? RowsOf(R.From) : To) : Provenance();
  // For a flow with runs or layers, To covers more bytes than the flow writes.
  // Its provenance may therefore only be added to.
  bool Replaces = !MaySkip && R.Layers <= 1 &&
                  (R.Op != Request::Spread || (R.Cleans && R.To.Runs == 1));
  if (R.From.Address && Replaces)
    Secrets.copy(To, RowsOf(R.From), Step.Where);
  else if (R.From.Address)
    Secrets.add(To, Secrets.of(RowsOf(R.From)), Hop::Copied, Step.Where);
  else if (Replaces && (R.Op == Request::Clear || R.Cleans))
    Secrets.clear(To);
  Secrets.add(To, Step.Added, Hop::Copied, Step.Where);

  StreamKey Key(S.Context, In);
  LaunchTracker::followPolling(S, Key);
  if (!R.Event)
    return nullptr;
  return S->Pending.add(
      {Key, Step.Where, nullptr, DeviceMap::eventOf(R), {Copied | Step.Added}});
}

bool serve(Session &S, const Request &Work, Stream In,
           const Provenance &Added) {
  std::shared_ptr Item = trace(S, {Work, Added, S.CallStack}, In);
  bool Succeeded = S->Contexts.serve(S, Work, In);
  if (Item)
    S->Pending.submitted(*Item);
  return Succeeded;
}

Request guarded(Session &S, Request Work, const Allocation &To,
                bool RunsLater) {
  using enum abi::Finding;
  if (To.HasGuards || RunsLater)
    S->Events.addEvent(S, Work,
                       To.isOnHost()                    ? LeakToHost
                       : To.Kind == Allocation::Managed ? LeakToMapped
                                                        : LeakToSink);
  return Work;
}

namespace {

/// Uploads \p Bitmap through a staging buffer, one chunk at a time, and passes
/// \p Serve a request of the kind \p Op for each. \p Serve must wait for its
/// request, since the buffer is reused.
template <typename Fn>
bool forEachStaged(Session &S, Request::OpTy Op, const Location &To,
                   const TaintBitmap &Bitmap, Fn Serve) {
  abi::Layout Map = S->Map->layout();
  if (Bitmap.layout() != Map)
    return forEachStaged(S, Op, To, Bitmap.inLayout(Map), Serve);
  uint64_t ChunkBytes = DeviceMap::StagingBytes * 8 / Map.bitsPerByte(),
           Staging = S->Map->takeStaging();
  if (!Staging)
    return false;
  for (uint64_t Done = 0; Done < Bitmap.size(); Done += ChunkBytes) {
    Request Work = S->Map->request(Op, To + Done,
                                   std::min(ChunkBytes, Bitmap.size() - Done));
    Work.Staged = Staging;
    if (!S->Vendor.write(Staging, Bitmap.words() + abi::wordsFor(Map, Done),
                         abi::wordsFor(Map, Work.Width) * sizeof(uint32_t)) ||
        !Serve(Work) || !To.In->IsOnMap)
      return false;
  }
  S->Map->returnStaging(Staging);
  return true;
}

/// Builds the requests that give a range the taint \p New, and passes each to
/// \p Serve. \p Serve must wait for any request that has a staging buffer.
template <typename Fn>
bool forEachRequest(Session &S, const Location &To, const TaintBitmap &New,
                    Fn Serve) {
  abi::LabelSet Joined = New.joined();
  if (!To.In->IsOnMap || (Joined && !ContextTable::announceSecrets(S)))
    return false;
  abi::LabelSet Declared = S->Map->declaredLabel(*To.In);
  if (!New.isAll(Joined))
    return forEachStaged(S, Request::Copy, To, New, [&](Request Work) {
      Work.Labels = Declared;
      return Serve(Work);
    });
  Request Work = S->Map->request(
      Joined | Declared ? Request::Set : Request::Clear, To, New.size());
  Work.Labels = Joined | Declared;
  return Serve(Work);
}

} // namespace

bool writeTaint(Session &S, const Location &To, const TaintBitmap &New,
                Stream In) {
  return forEachRequest(S, To, New, [&](const Request &Work) {
    return serve(S, guarded(S, Work, *To.In), In) &&
           (!Work.Staged || ContextTable::waitForStream(S, In));
  });
}

bool writeTaintNow(Session &S, const Location &To, const TaintBitmap &New) {
  return forEachRequest(S, To, New, [&](const Request &Work) {
    return S->Contexts.serveNow(S, Work, *To.In);
  });
}

bool addTaintNow(Session &S, const Location &To, const TaintBitmap &New) {
  return forEachRequest(S, To, New, [&](Request Work) {
    Work.OnlyAdds = true;
    return S->Contexts.serveNow(S, Work, *To.In);
  });
}

bool eraseNow(Session &S, const Location &At, const TaintBitmap &Chosen,
              abi::LabelSet Labels) {
  return forEachStaged(S, Request::Erase, At, Chosen, [&](Request Work) {
    Work.Labels = Labels;
    return S->Contexts.serveNow(S, Work, *At.In);
  });
}

} // namespace gputaint::transfers
