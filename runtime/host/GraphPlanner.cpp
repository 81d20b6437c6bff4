//===- GraphPlanner.cpp - Taint follows a graph's copies ------------------===//

#include "runtime/host/GraphPlanner.h"

#include "runtime/host/Runtime.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace gputaint {

using abi::Request;

uint64_t Download::bitmapBytes() const {
  return (abi::wordsFor(Map, Copy.toSpan()) + 1) * sizeof(uint32_t);
}

/// Plans a copy from the map to ordinary host memory. The service kernel can
/// find a leak there, but cannot withhold it, so there is no plan if leaks are
/// blocked.
std::optional<PlannedTransfer>
GraphPlanner::planDownload(Session &S, const Transfer &T,
                           const Location &From) {
  if (S->Settings.withholds() || S->Vendor.isDeviceMemory(T.To))
    return std::nullopt;
  // Free the bitmaps of downloads whose graphs have been destroyed, and whose
  // taint has been fetched.
  std::erase_if(Downloads, [&](const std::shared_ptr<Download> &Old) {
    bool IsUnused =
        Old.use_count() == 1 &&
        !S->Host.TaintOnDevice.overlaps(Old->Copy.toRow(0), Old->Copy.toSpan());
    if (IsUnused)
      S->Vendor.discard(Old->Bitmaps, Old->Context);
    return IsUnused;
  });

  auto New = std::make_shared<Download>(
      Download{T, 0, S->Vendor.members().front(), S->Map->layout()});
  New->Bitmaps = S->Vendor.allocate(New->totalBytes(), New->Context);
  if (!New->Bitmaps)
    return std::nullopt;
  Downloads.insert(Downloads.begin(), New);
  if (!S->Vendor.fill(New->Bitmaps, 0, New->totalBytes(), New->Context))
    return std::nullopt;
  Request Work = S->Map->request(Request::Download, From, T.Width, T.Rows);
  Work.From = From.side(T.FromPitch);
  Work.To = {0, T.ToPitch, New->bitmapBytes()};
  Work.Staged = New->Bitmaps;
  S->Events.addEvent(S, Work, abi::Finding::LeakToHost);
  return PlannedTransfer{{Work, {}, S.CallStack}, std::nullopt, New};
}

std::optional<PlannedTransfer> GraphPlanner::plan(Session &S, const Transfer &T,
                                                  bool MayDeliver) {
  PlannedTransfer Plan;
  if (T.Width == 0 || T.Rows == 0)
    return Plan;
  if (!S->Map || !S->Contexts.isMember(S.Context))
    return std::nullopt;
  Location To = S->Allocations.locate(T.To, T.toSpan()),
           From = T.From ? S->Allocations.locate(T.From, T.fromSpan())
                         : Location();
  if (From && !To)
    return planDownload(S, T, From);
  if (!To || (T.From && !From && S->Vendor.isDeviceMemory(T.From)))
    return std::nullopt;

  auto &[Work, Added, Where] = Plan.Step;
  Where = S.CallStack;
  To.In->TaintedByHost = true;
  Work = S->Map->request(From ? Request::Copy : Request::Clear, To, T.Width,
                         T.Rows, T.ToPitch);
  if (From) {
    Work.From = From.side(T.FromPitch);
    // The node is replaced even if the destination has no guards yet, since it
    // may be forbidden by the time that the graph runs.
    if (MayDeliver && S->Settings.withholds() &&
        To.In->Kind != Allocation::Managed &&
        To.In->Kind != Allocation::Array && From.In->Kind != Allocation::Array)
      Work.Op = Request::Deliver;
  } else if (T.From) {
    Plan.Upload = T;
  }
  // The secrets that every byte of the destination gets, whatever is copied:
  // those of GPUTAINT_SOURCES, and that of a variable which is declared secret.
  Secret InEveryByte;
  for (SourceRule *Rule : T.From && (!From || From.In->isOnHost())
                              ? To.In->Rules
                              : std::vector<SourceRule *>()) {
    if (Rule->End <= To.Offset || To.Offset + T.toSpan() <= Rule->Begin)
      continue;
    if (To.Offset < Rule->Begin || Rule->End < To.Offset + T.toSpan() ||
        !ContextTable::announceSecrets(S))
      return std::nullopt;
    InEveryByte |= transfers::useRule(S, *Rule);
    // Without labels the destination is now wholly tainted, so marks on the
    // source could add nothing.
    if (!S->Mode.HasLabels)
      Plan.Upload.reset();
  }
  if (To.In->DeclaredSource)
    InEveryByte |= {S->Provenances.ofSource(To.In->DeclaredSource),
                    S->Map->declaredLabel(*To.In)};
  if (InEveryByte) {
    Added = InEveryByte.Origin;
    Work.Labels = InEveryByte.Label;
    if (!From)
      Work.Op = Request::Set;
    else if (!S->Mode.HasLabels)
      Work.Op = Request::Copy;
  }
  Work = transfers::guarded(S, Work, *To.In, true);
  return Plan;
}

/// Prepares a download for a launch of its graph. It notes that the
/// destination's taint will be on the device, and writes the current
/// permissions there.
bool GraphPlanner::startDownload(Session &S,
                                 const std::shared_ptr<Download> &D) {
  const Transfer &T = D->Copy;
  if (!D->Bitmaps)
    return false;
  if (Downloads.back() != D) {
    std::erase(Downloads, D);
    Downloads.push_back(D);
  }
  TaintBitmap WholeRow(T.Width, true);
  for (uint64_t Row = 0; Row < T.Rows; ++Row)
    S->Host.TaintOnDevice.add(T.toRow(Row), WholeRow);
  Permissions Allowed = S->Host.permissions(T.toRow(0), T.toSpan(), D->Map,
                                            S->Labels.hasUnlabelled());
  if (Allowed == D->Allowed)
    return true;
  D->Allowed = std::move(Allowed);
  auto Write = [&](uint64_t Index, const TaintBitmap &Bitmap) {
    return S->Vendor.write(D->Bitmaps + (Index * D->bitmapBytes()),
                           Bitmap.words(), D->bitmapBytes(), D->Context);
  };
  return Write(1, D->Allowed.Open.inLayout(D->Map)) &&
         (!D->Map.HasLabels || Write(2, D->Allowed.Reserved));
}

void GraphPlanner::begin(Session &S, const GraphWork &Planned, Ticket &Into) {
  Into.open(S);
  ++S->Launches.StartedCount;
  if (S->Map && !S->Map->update())
    Into.Problems.emplace_back("the taint map could not be brought up to date");
  for (const auto &Step : Planned.Steps) {
    if (const auto *Saved = std::get_if<SavedLaunch>(&Step)) {
      size_t First = Into.PendingItems.size();
      S->Launches.begin(
          S, {Saved->Stub, Saved->Grid, Saved->Block, nullptr, Saved->Packed},
          Into);
      // The next step needs the provenance that this one leaves.
      for (const std::shared_ptr<WorkItem> &Each :
           std::span(Into.PendingItems).subspan(First))
        S->Provenances.store(Each->Launch, Each->Read);
      continue;
    }
    if (!S->Mode.SecretsLive)
      continue;
    const auto &Plan = std::get<PlannedTransfer>(Step);
    Update Traced = Plan.Step;
    if (const std::optional<Transfer> &T = Plan.Upload;
        T && (S->Host.Taint.overlaps(T->fromRow(0), T->fromSpan()) ||
              (S->Host.TaintOnDevice.overlaps(T->fromRow(0), T->fromSpan()) &&
               S->Provenances.of(transfers::rowsOf(*T, {}, true)))))
      Into.Problems.emplace_back(
          "a graph copies secrets from pageable memory; pin it");
    if (Plan.ToHost) {
      Traced.Work.To.Address = Plan.ToHost->Copy.toRow(0);
      if (!startDownload(S, Plan.ToHost))
        Into.Problems.emplace_back("the taint map could not follow a copy");
    }
    if (std::shared_ptr Copy =
            transfers::trace(S, Traced, Into.In, Planned.MaySkip))
      Into.PendingItems.push_back(Copy);
  }
}

void GraphPlanner::fetchDownloadedTaint(Session &S, uint64_t Address,
                                        uint64_t Size) {
  HostMemory &Host = S->Host;
  for (const std::shared_ptr<Download> &D : Downloads | std::views::reverse) {
    if (!Host.TaintOnDevice.overlaps(Address, Size))
      return;
    const Transfer &T = D->Copy;
    if (T.toRow(0) >= Address + Size || T.toRow(0) + T.toSpan() <= Address)
      continue;
    TaintBitmap Arrived(T.toSpan(), D->Map);
    if (!S->Vendor.read(Arrived.words(), D->Bitmaps, D->bitmapBytes(),
                        D->Context))
      Arrived = TaintBitmap(T.toSpan(), true);
    // Only the range that was asked for is fetched. The program may not have
    // waited yet for the launch that writes the rest.
    for (uint64_t Row = 0; Row < T.Rows; ++Row) {
      uint64_t Begin = std::max(Address, T.toRow(Row)),
               End = std::min(Address + Size, T.toRow(Row) + T.Width);
      if (Begin >= End)
        continue;
      Host.TaintOnDevice.read(Begin, End - Begin)
          .forEachRange([&](ByteRange Part) {
            uint64_t First = Begin + Part.Begin, Count = Part.End - Part.Begin;
            Host.overwrite(First, Count);
            Host.Taint.add(First, Arrived.slice(First - T.toRow(0), Count));
          });
    }
  }
}

void GraphPlanner::forget(int Context) {
  std::erase_if(Downloads, [&](const std::shared_ptr<Download> &D) {
    if (D->Context == Context)
      D->Bitmaps = 0;
    return D->Context == Context;
  });
}

} // namespace gputaint
