//===- Transfers.cpp - Taint follows copies and fills ---------------------===//

#include "runtime/host/Transfers.h"

#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint::transfers {

using abi::Request;

namespace {

/// A variable that is declared secret stays so, whatever is copied to it.
bool copyToDeclared(Session &S, const Transfer &T, const Location &To,
                    const Location &From) {
  Request Work = S->Map->request(Request::Set, To, T.Width, T.Rows, T.ToPitch);
  if (T.From)
    Work.From = {rowsOf(T, From, true).Address, T.FromPitch};
  return serve(S, Work, T.In, S->Secrets.ofSource(To.In->Declared));
}

bool hasMarkedSource(Session &S, const Transfer &T) {
  if (!T.From)
    return false;
  S->Planned.fetchAwaited(S, T.fromRow(0), T.fromSpan());
  return S->Host.Taint.overlaps(T.fromRow(0), T.fromSpan());
}

bool upload(Session &S, const Transfer &T, const Location &To) {
  if (!hasMarkedSource(S, T))
    return Allocations::isKnownClean(S, *To.In) ||
           serve(
               S,
               S->Map->request(Request::Clear, To, T.Width, T.Rows, T.ToPitch),
               T.In);
  S->Secrets.copy(rowsOf(T, To, false), rowsOf(T, {}, true), S.Here);
  for (uint64_t Row = 0; Row < T.Rows; ++Row)
    if (!writeTaint(S, To + (Row * T.ToPitch),
                    S->Host.Taint.read(T.fromRow(Row), T.Width), T.In, true))
      return false;
  return true;
}

/// The destination is ordinary host memory, or device memory of unknown origin.
bool download(Session &S, const Transfer &T, const Location &From) {
  std::optional<Bits> Whole = taintOfSource(S, T, From);
  if (!Whole)
    return false;
  HostMemory &Host = S->Host;
  bool Tainted = Whole->any(),
       ToHost = !Tainted || !S->Device.isDeviceMemory(T.To);
  Bits Leaked(Whole->size());
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    Host.overwrite(T.toRow(Row), T.Width);
    if (!Tainted)
      continue;
    Bits Arrived = Whole->slice(Row * T.FromPitch, T.Width);
    if (ToHost) {
      Host.Taint.add(T.toRow(Row), Arrived);
      Arrived.subtract(Host.Allowed.read(T.toRow(Row), T.Width));
    }
    Leaked.merge(Row * T.FromPitch, Arrived, 0, T.Width);
  }
  if (Leaked.any())
    reportLeak(S,
               ToHost ? abi::Finding::LeakToHost : abi::Finding::LeakToUnknown,
               T, From, Leaked, false);
  if (Tainted)
    S->Secrets.copy(rowsOf(T, {}, false), rowsOf(T, From, true), S.Here);
  else if (!S->Memory.overlaps(T.To, T.toSpan()))
    S->Secrets.clear(rowsOf(T, {}, false));
  return true;
}

/// Calls \p Visit with each rule of GPUTAINT_SOURCES that names bytes of the
/// destination, and a request that taints those. It stops at a failure.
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
      if (Begin < End &&
          (!S->Map || !Devices::announceSecrets(S) ||
           !Visit(*Rule, S->Map->request(Request::Set, {To.In, Begin},
                                         End - Begin, RowsAtOnce, T.ToPitch))))
        return false;
    }
  }
  return true;
}

bool isFromHost(Session &S, const Transfer &T, const Location &From) {
  return From ? From.In->isOnHost()
              : T.From && !S->Device.isDeviceMemory(T.From);
}

} // namespace

std::vector<Transfer> partsOf(Session &S, Transfer Whole) {
  std::vector<Transfer> Parts;
  while (Whole.Width != 0 && Whole.Rows != 0) {
    Transfer &Part = Parts.emplace_back(Whole);
    if (Whole.Rows == 1)
      Part.Width = S->Memory.firstPart(
          Whole.To, S->Memory.firstPart(Whole.From, Whole.Width));
    Whole.To = reinterpret_cast<void *>(Whole.toRow(0) + Part.Width);
    if (Whole.From)
      Whole.From = reinterpret_cast<void *>(Whole.fromRow(0) + Part.Width);
    Whole.Width -= Part.Width;
  }
  return Parts;
}

void announce(Session &S, const Transfer &T) {
  Location To = S->Memory.locate(T.To, T.toSpan());
  if (!To || !T.From || !S->Map ||
      std::ranges::all_of(S->Pending.polling(), [&](const auto &Each) {
        return Each->In == StreamKey(S.Context, T.In);
      }))
    return;
  auto Add = [&](Request Work) {
    Work.OnlyAdds = true;
    return S->Contexts.serve(S, Work, T.In);
  };
  Location From = S->Memory.locate(T.From, T.fromSpan());
  if (From ? S->Mode.SecretsLive.load() : hasMarkedSource(S, T)) {
    // If only some of the host's bytes are marked, follow() cleans the others.
    Request Work = S->Map->request(From ? Request::Copy : Request::Set, To,
                                   T.Width, T.Rows, T.ToPitch);
    if (From)
      Work.From = From.side(T.FromPitch);
    Add(Work);
  }
  if (isFromHost(S, T, From))
    forEachRule(S, T, To,
                [&](SourceRule &, const Request &Work) { return Add(Work); });
}

void follow(Session &S, const Transfer &T) {
  if (!S->Map)
    return S->Found.untracked(S, "the taint map could not be set up");
  Allocations &Memory = S->Memory;
  Location To = Memory.locate(T.To, T.toSpan());
  Location From = T.From ? Memory.locate(T.From, T.fromSpan()) : Location();
  bool FromHost = isFromHost(S, T, From);
  if ((T.From && !From && !FromHost && S->Mode.SecretsLive &&
       !Memory.locateOutside(T.From, 1)) ||
      (!To && Memory.overlaps(T.To, T.toSpan())) ||
      (T.From && !From && Memory.overlaps(T.From, T.fromSpan())))
    S->Found.untracked(
        S, "a copy used memory that is not within one known allocation");

  // A running kernel must not see the bytes as clean between two requests.
  bool IsWholeSource =
      To && FromHost && !To.In->HasGuards &&
      std::ranges::any_of(To.In->Rules, [&](const SourceRule *Rule) {
        return Rule->Begin <= To.Offset && To.Offset + T.toSpan() <= Rule->End;
      });
  bool Done = true;
  if (IsWholeSource)
    S->Secrets.copy(rowsOf(T, To, false), rowsOf(T, From, true), S.Here);
  else if (!To)
    Done = download(S, T, From);
  else if (To.In->Declared)
    Done = copyToDeclared(S, T, To, From);
  else
    Done =
        From ? copyWithinMap(S, T, To, From, Request::Copy) : upload(S, T, To);
  if (To && FromHost)
    Done &= forEachRule(S, T, To, [&](SourceRule &Rule, const Request &Work) {
      return serve(S, Work, T.In, useRule(S, Rule));
    });
  if (To && S->Mode.SecretsLive)
    Launches::checkResidentKernels(S, {S.Context, T.In});
  // The program may rely on the copy being complete, in any stream.
  if (To && T.Blocking && S->Mode.SecretsLive &&
      (FromHost || To.In->Kind != Allocation::Device ||
       S->Contexts.opened().size() > 1))
    Done &= Devices::waitForStream(S, T.In);
  if (!Done)
    S->Found.untracked(S, "the taint map could not follow a copy");
}

bool copyWithinMap(Session &S, const Transfer &T, const Location &To,
                   const Location &From, Request::OpTy Op) {
  if (!S->Mode.SecretsLive)
    return true;
  Request Work = S->Map->request(Op, To, T.Width, T.Rows, T.ToPitch);
  Work.From = From.side(T.FromPitch);
  return serve(S, guarded(S, Work, *To.In), T.In);
}

std::optional<Bits> taintOfSource(Session &S, const Transfer &T,
                                  const Location &From) {
  if (!From)
    return hasMarkedSource(S, T)
               ? S->Host.Taint.read(T.fromRow(0), T.fromSpan())
               : Bits();
  if (Allocations::isKnownClean(S, *From.In))
    return Bits();
  if (!Devices::waitForStream(S, T.In) || !From.In->IsOnMap)
    return std::nullopt;
  return S->Map->readTaint(From, T.fromSpan());
}

Rows rowsOf(const Transfer &T, const Location &At, bool IsSource) {
  uint64_t OnHost = IsSource ? T.fromRow(0) : T.toRow(0);
  return {At ? At.rangeOnMap(0).Begin : OnHost, T.Width, T.Rows,
          IsSource ? T.FromPitch : T.ToPitch};
}

Provenance useRule(Session &S, SourceRule &Rule) {
  Rule.Used = true;
  return S->Secrets.ofSource(S->Graph.source(
      Rule.Text, "named in GPUTAINT_SOURCES", StackDepot::None));
}

void reportLeak(Session &S, abi::Finding Kind, const Transfer &T,
                const Location &From, const Bits &Leaked, bool Withheld) {
  auto [Begin, End] = Leaked.hull();
  S->Found.report(
      {.Kind = Kind,
       .Bytes = Leaked.count(),
       .Withheld = Withheld,
       .Where = S.Here,
       .In = From.In,
       .Range = {From.Offset + Begin, From.Offset + End},
       .From = Findings::causeIn(S, rowsOf(T, From, true).Address, Leaked)});
}

} // namespace gputaint::transfers
