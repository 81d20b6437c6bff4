//===- Blocking.cpp - Copies that deliver zeros for secrets ---------------===//

#include "runtime/host/Blocking.h"

#include "runtime/host/Runtime.h"

#include <cstring>

namespace gputaint::blocking {

using abi::Request;

namespace {

/// The secrets are zeroed on the device, so that they never reach the process.
bool readWithheld(Session &S, char *To, const Location &From,
                  const TaintBitmap &Taint, const TaintBitmap &Leaked) {
  uint64_t Staging = S->Map->takeStaging();
  bool Done = Staging != 0;
  for (uint64_t At = 0; Done && At < Taint.size();
       At += DeviceMap::StagingBytes) {
    Request Work =
        S->Map->request(Request::Redact, From,
                        std::min(DeviceMap::StagingBytes, Taint.size() - At));
    Work.From = (From + At).side(0);
    Work.To = {Staging};
    Done = S->Contexts.serveNow(S, Work, *From.In) &&
           S->Vendor.read(To + At, Staging, Work.Width);
  }
  if (Staging)
    S->Map->returnStaging(Staging);
  TaintBitmap Allowed = Taint;
  Allowed.subtract(Leaked);
  Allowed.forEachRange([&](ByteRange Part) {
    Done = Done && S->Vendor.read(To + Part.Begin, From.address() + Part.Begin,
                                  Part.End - Part.Begin, From.In->Owner);
  });
  return Done;
}

/// At most one side is on the map.
bool deliverRow(Session &S, const Transfer &T, const Location &To,
                const Location &From, uint64_t Row, const TaintBitmap &Taint,
                const TaintBitmap &Leaked) {
  auto *Target = reinterpret_cast<char *>(T.toRow(Row));
  TaintBitmap Arrives = Taint;
  Arrives.subtract(Leaked);
  bool Done = true;
  if (From) {
    Done = readWithheld(S, Target, From + (Row * T.FromPitch), Taint, Leaked);
  } else {
    std::vector<char> Data(T.Width);
    for (uint64_t At = 0; At < T.Width; ++At)
      Data[At] = Leaked.test(At)
                     ? '\0'
                     : reinterpret_cast<const char *>(T.fromRow(Row))[At];
    if (To)
      Done = S->Vendor.write(To.address() + (Row * T.ToPitch), Data.data(),
                             T.Width, To.In->Owner);
    else
      std::memcpy(Target, Data.data(), T.Width);
    explicit_bzero(Data.data(), T.Width);
  }
  if (To)
    return Done && transfers::writeTaintNow(S, To + (Row * T.ToPitch), Arrives);
  S->Host.overwrite(T.toRow(Row), T.Width);
  S->Host.Taint.add(T.toRow(Row), Arrives);
  return Done;
}

bool isSuppressed(Session &S, abi::Finding Kind) {
  Finding Here;
  Here.Kind = Kind;
  Here.Frames = S->Stacks.read(S.CallStack);
  return S->Results.Accepted.match(Here) != nullptr;
}

/// Whether each finding that the copy can make is suppressed. That is one of
/// \p Kind where the destination allows nothing, and elsewhere a crossing.
bool isAccepted(Session &S, const Transfer &T, const Location &To,
                abi::Finding Kind) {
  if (S->Results.Accepted.entries().empty())
    return false;
  S.symbolize();
  if (!S->Mode.HasLabels || !S->Map)
    return isSuppressed(S, Kind);
  Permissions Place = transfers::permissionsOf(S, T, To);
  bool IsAccepted = true;
  Place.forEachRefusal(
      Place.refuse(TaintBitmap(T.fromSpan(), true)),
      [&](const Permissions::Refusal &Part) {
        IsAccepted &=
            isSuppressed(S, Part.Allowed ? abi::Finding::LeakToOther : Kind);
      });
  return IsAccepted;
}

} // namespace

bool deliver(Session &S, const Transfer &T) {
  bool Fits = T.Rows == 1 || (T.Width <= T.ToPitch && T.Width <= T.FromPitch);
  if (!T.From || !T.To || !Fits || !S->Mode.SecretsLive)
    return false;
  Location To = S->Allocations.locate(T.To, T.toSpan()),
           From = S->Allocations.locate(T.From, T.fromSpan());
  if (From && From.In->Kind == Allocation::Array)
    return false;
  // Managed memory is where a program works, so zeros there would break it.
  if (To ? !To.In->HasGuards || To.In->Kind == Allocation::Managed
         : !isAccessible(T.To, T.toSpan(), true) ||
               S->Vendor.isDeviceMemory(T.To))
    return false;
  abi::Finding Kind = !To || To.In->isOnHost() ? abi::Finding::LeakToHost
                                               : abi::Finding::LeakToSink;
  if (isAccepted(S, T, To, Kind) || !S->Map)
    return false;

  // The runtime's kernel does this copy in the program's stream.
  if (To && From) {
    if (!transfers::copyWithinMap(S, T, To, From, Request::Deliver) ||
        (T.Blocking && !ContextTable::waitForStream(S, T.In)))
      S->Findings.reportUntracked(
          S, "a copy that was to be checked for leaks failed");
    return true;
  }

  std::optional<TaintBitmap> Whole = transfers::taintOfSource(S, T, From);
  if (!Whole || !S->Map || !Whole->any())
    return false;
  Permissions Place = transfers::permissionsOf(S, T, To);
  TaintBitmap Leaked = Place.refuse(*Whole);
  if (!Leaked.any())
    return false;

  bool Done = ContextTable::waitForStream(S, T.In) && S->Map;
  transfers::reportLeak(S, Kind, T, From, Place, Leaked, true);
  S->Provenances.copy(transfers::rowsOf(T, To, false),
                      transfers::rowsOf(T, From, true), S.CallStack);
  for (uint64_t Row = 0; Done && Row < T.Rows; ++Row)
    Done = deliverRow(S, T, To, From, Row,
                      Whole->slice(Row * T.FromPitch, T.Width),
                      Leaked.slice(Row * T.FromPitch, T.Width));
  if (!Done)
    S->Findings.reportUntracked(S, "a copy that withheld a secret failed");
  return true;
}

} // namespace gputaint::blocking
