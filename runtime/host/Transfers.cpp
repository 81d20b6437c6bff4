//===- Transfers.cpp - Taint follows copies and fills ---------------------===//

#include "runtime/host/Transfers.h"

#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint::transfers {

using abi::Request;

namespace {

bool hasMarkedSource(Session &S, const Transfer &T) {
  if (!T.From)
    return false;
  S->Graphs.fetchDownloadedTaint(S, T.fromRow(0), T.fromSpan());
  return S->Host.Taint.overlaps(T.fromRow(0), T.fromSpan());
}

/// Follows a fill, or a copy from memory that is not on the map, into an
/// allocation. The destination also gets the taint \p Added.
bool upload(Session &S, const Transfer &T, const Location &To,
            abi::LabelSet Added) {
  if (!hasMarkedSource(S, T)) {
    if (!Added && AllocationTable::isKnownClean(S, *To.In))
      return true;
    if (Added)
      S->Provenances.clear(rowsOf(T, To, false));
    Request Work = S->Map->request(Added ? Request::Set : Request::Clear, To,
                                   T.Width, T.Rows, T.ToPitch);
    Work.Labels = Added;
    return serve(S, Work, T.In);
  }
  S->Provenances.copy(rowsOf(T, To, false), rowsOf(T, {}, true), S.CallStack);
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    TaintBitmap New = S->Host.Taint.read(T.fromRow(Row), T.Width);
    if (Added)
      New.merge(0, TaintBitmap(T.Width, S->Mode.layout(), Added), 0, T.Width);
    if (!writeTaint(S, To + (Row * T.ToPitch), New, T.In))
      return false;
  }
  return true;
}

/// Follows a transfer whose destination is not on the map: ordinary host
/// memory, or device memory that the runtime has not seen allocated.
bool download(Session &S, const Transfer &T, const Location &From) {
  std::optional<TaintBitmap> Whole = taintOfSource(S, T, From);
  if (!Whole)
    return false;
  HostMemory &Host = S->Host;
  bool Tainted = Whole->any(),
       ToHost = !Tainted || !S->Vendor.isDeviceMemory(T.To);
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    Host.overwrite(T.toRow(Row), T.Width);
    if (Tainted && ToHost)
      Host.Taint.add(T.toRow(Row), Whole->slice(Row * T.FromPitch, T.Width));
  }
  if (!Tainted) {
    if (!S->Allocations.overlaps(T.To, T.toSpan()))
      S->Provenances.clear(rowsOf(T, {}, false));
    return true;
  }
  Permissions Allowance = permissionsOf(S, T, {});
  reportLeak(S, ToHost ? abi::Finding::LeakToHost : abi::Finding::LeakToUnknown,
             T, From, Allowance, Allowance.refuse(std::move(*Whole)), false);
  S->Provenances.copy(rowsOf(T, {}, false), rowsOf(T, From, true), S.CallStack);
  return true;
}

/// For each entry of GPUTAINT_SOURCES that covers bytes of the destination,
/// calls \p Visit with its secret and a request that marks those bytes. Returns
/// false at the first failure.
template <typename Fn>
bool forEachRule(Session &S, const Transfer &T, const Location &To, Fn Visit) {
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
      Secret New = useRule(S, *Rule);
      if (!S->Map || !ContextTable::announceSecrets(S) ||
          !Visit(New, S->Map->adding(New.Label, {To.In, Begin}, End - Begin,
                                     RowsAtOnce, T.ToPitch)))
        return false;
    }
  }
  return true;
}

/// Follows a copy or a fill into an allocation.
bool followIntoMap(Session &S, const Transfer &T, const Location &To,
                   const Location &From, bool FromHost) {
  // Some secrets go into every byte, whatever is copied: that of a variable
  // which is declared secret, and those of GPUTAINT_SOURCES. They are set by
  // the same request as the copy's own taint, so that a running kernel never
  // sees the bytes clean.
  abi::LabelSet Declared = S->Map->declaredLabel(*To.In), OfRules = 0;
  for (SourceRule *Rule : To.In->Rules)
    if (FromHost && !To.In->HasGuards && Rule->Begin <= To.Offset &&
        To.Offset + T.toSpan() <= Rule->End)
      OfRules |= useRule(S, *Rule).Label;
  if (OfRules && !ContextTable::announceSecrets(S))
    return false;

  bool Succeeded = true;
  // Without labels, the entry's own request below taints every byte, so only
  // the provenance has to be copied.
  if (OfRules && !S->Mode.HasLabels)
    S->Provenances.copy(rowsOf(T, To, false), rowsOf(T, From, true),
                        S.CallStack);
  else if (From)
    Succeeded = copyWithinMap(S, T, To, From, Request::Copy, OfRules);
  else
    Succeeded = upload(S, T, To, Declared | OfRules);
  if (Declared)
    S->Provenances.add(rowsOf(T, To, false),
                       S->Provenances.ofSource(To.In->DeclaredSource),
                       Hop::Copied, S.CallStack);
  if (FromHost)
    Succeeded &=
        forEachRule(S, T, To, [&](const Secret &New, const Request &Work) {
          return serve(S, S->Mode.HasLabels ? guarded(S, Work, *To.In) : Work,
                       T.In, New.Origin);
        });
  return Succeeded;
}

bool isFromHost(Session &S, const Transfer &T, const Location &From) {
  return From ? From.In->isOnHost()
              : T.From && !S->Vendor.isDeviceMemory(T.From);
}

} // namespace

std::vector<Transfer> splitAtMappings(Session &S, Transfer Whole) {
  std::vector<Transfer> Parts;
  while (Whole.Width != 0 && Whole.Rows != 0) {
    Transfer &Part = Parts.emplace_back(Whole);
    if (Whole.Rows == 1)
      Part.Width = S->Allocations.sizeInFirstMapping(
          Whole.To, S->Allocations.sizeInFirstMapping(Whole.From, Whole.Width));
    Whole.To = reinterpret_cast<void *>(Whole.toRow(0) + Part.Width);
    if (Whole.From)
      Whole.From = reinterpret_cast<void *>(Whole.fromRow(0) + Part.Width);
    Whole.Width -= Part.Width;
  }
  return Parts;
}

void addTaintEarly(Session &S, const Transfer &T) {
  Location To = S->Allocations.locate(T.To, T.toSpan());
  if (!To || !T.From || !S->Map ||
      std::ranges::all_of(S->Pending.polling(), [&](const auto &Each) {
        return Each->In == StreamKey(S.Context, T.In);
      }))
    return;
  auto Add = [&](Request Work) {
    Work.OnlyAdds = true;
    return S->Contexts.serve(S, Work, T.In);
  };
  Location From = S->Allocations.locate(T.From, T.fromSpan());
  if (From ? S->Mode.SecretsLive.load() : hasMarkedSource(S, T)) {
    // This taints the whole destination. If only some of the source is marked,
    // follow() cleans the rest afterwards.
    Request Work = S->Map->request(From ? Request::Copy : Request::Set, To,
                                   T.Width, T.Rows, T.ToPitch);
    if (From)
      Work.From = From.side(T.FromPitch);
    else
      Work.Labels = S->Host.Taint.joined(T.fromRow(0), T.fromSpan());
    Add(Work);
  }
  if (isFromHost(S, T, From))
    forEachRule(S, T, To,
                [&](const Secret &, const Request &Work) { return Add(Work); });
}

void follow(Session &S, const Transfer &T) {
  if (!S->Map)
    return S->Findings.reportUntracked(S, "the taint map could not be set up");
  AllocationTable &Memory = S->Allocations;
  Location To = Memory.locate(T.To, T.toSpan());
  Location From = T.From ? Memory.locate(T.From, T.fromSpan()) : Location();
  bool FromHost = isFromHost(S, T, From);
  if ((T.From && !From && !FromHost && S->Mode.SecretsLive &&
       !Memory.locateOutside(T.From, 1)) ||
      (!To && Memory.overlaps(T.To, T.toSpan())) ||
      (T.From && !From && Memory.overlaps(T.From, T.fromSpan())))
    S->Findings.reportUntracked(
        S, "a copy used memory that is not within one known allocation");

  bool Succeeded =
      To ? followIntoMap(S, T, To, From, FromHost) : download(S, T, From);
  if (To && S->Mode.SecretsLive)
    LaunchTracker::checkResidentKernels(S, {S.Context, T.In});
  // After a synchronous copy, the program may use the data in any stream, so
  // its taint must have arrived too.
  if (To && T.Blocking && S->Mode.SecretsLive &&
      (FromHost || To.In->Kind != Allocation::Device ||
       S->Contexts.opened().size() > 1))
    Succeeded &= ContextTable::waitForStream(S, T.In);
  if (!Succeeded)
    S->Findings.reportUntracked(S, "the taint map could not follow a copy");
}

bool copyWithinMap(Session &S, const Transfer &T, const Location &To,
                   const Location &From, Request::OpTy Op,
                   abi::LabelSet Added) {
  if (!S->Mode.SecretsLive)
    return true;
  Request Work = S->Map->request(Op, To, T.Width, T.Rows, T.ToPitch);
  Work.From = From.side(T.FromPitch);
  Work.Labels = Added | S->Map->declaredLabel(*To.In);
  return serve(S, guarded(S, Work, *To.In), T.In);
}

std::optional<TaintBitmap> taintOfSource(Session &S, const Transfer &T,
                                         const Location &From) {
  if (!From)
    return hasMarkedSource(S, T)
               ? S->Host.Taint.read(T.fromRow(0), T.fromSpan())
               : TaintBitmap();
  if (AllocationTable::isKnownClean(S, *From.In))
    return TaintBitmap();
  if (!ContextTable::waitForStream(S, T.In) || !From.In->IsOnMap)
    return std::nullopt;
  return S->Map->readTaint(From, T.fromSpan());
}

Rows rowsOf(const Transfer &T, const Location &At, bool IsSource) {
  uint64_t OnHost = IsSource ? T.fromRow(0) : T.toRow(0);
  return {At ? At.rangeOnMap(0).Begin : OnHost, T.Width, T.Rows,
          IsSource ? T.FromPitch : T.ToPitch};
}

Secret useRule(Session &S, SourceRule &Rule) {
  Rule.Used = true;
  return naming::lastingSecret(S, Rule.Text, "named in GPUTAINT_SOURCES",
                               StackDepot::None);
}

Permissions permissionsOf(Session &S, const Transfer &T, const Location &To) {
  auto OfRow = [&](uint64_t Row) {
    return To ? S->Map->guards().permissions(
                    (To + (Row * T.ToPitch)).rangeOnMap(T.Width))
              : S->Host.permissions(T.toRow(Row), T.Width, S->Mode.layout(),
                                    S->Labels.hasUnlabelled());
  };
  if (T.Rows == 1)
    return OfRow(0);
  Permissions All(T.fromSpan(), S->Mode.layout());
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    All.merge(Row * T.FromPitch, OfRow(Row), 0, T.Width);
    if (Row != 0 && T.FromPitch > T.Width)
      All.Open.assign({((Row - 1) * T.FromPitch) + T.Width, Row * T.FromPitch},
                      abi::EveryLabel);
  }
  return All;
}

void reportLeak(Session &S, abi::Finding Kind, const Transfer &T,
                const Location &From, const Permissions &Allowance,
                const TaintBitmap &Leaked, bool Withheld) {
  Allowance.forEachRefusal(Leaked, [&](const Permissions::Refusal &Part) {
    uint64_t Address = rowsOf(T, From, true).Address + Part.Offset,
             Offset = From.Offset + Part.Offset;
    auto [Begin, End] = Part.Taint.hull();
    FindingDraft New{.Kind = Kind,
                     .Bytes = Part.Taint.count(),
                     .Withheld = Withheld,
                     .Where = S.CallStack,
                     .In = From.In,
                     .Range = {Offset + Begin, Offset + End},
                     .From = FindingQueue::causeIn(S, Address, Part.Taint),
                     .Secrets = naming::namesIn(S, Address, Part.Taint)};
    if (Part.Allowed) {
      abi::LabelSet Arrived = Part.Taint.joined();
      Crossing Which = naming::crossingOf(
          S, New.Secrets,
          {Arrived, abi::LabelSet(abi::foreignLabels(Arrived, Part.Allowed)),
           Part.Allowed, 0},
          S->Labels.within(Part.Allowed));
      New.Kind = abi::Finding::LeakToOther;
      New.Secrets = std::move(Which.Foreign);
      New.Allowed = std::move(Which.Allowed);
      New.Notes = std::move(Which.Notes);
    }
    S->Findings.report(std::move(New));
  });
}

} // namespace gputaint::transfers
