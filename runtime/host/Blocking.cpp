//===- Blocking.cpp - Copies that deliver zeros for secrets ---------------===//

#include "runtime/host/Blocking.h"

#include "runtime/host/Runtime.h"

#include <cstring>

namespace gputaint::blocking {

using abi::Request;

namespace {

/// Copies one row from the map to the host, with zeros for the bytes \p Leaked.
/// All secrets are first zeroed in a staging buffer on the device, so that
/// those which leak never reach the process. The allowed ones are then read
/// separately.
bool readWithheld(Session &S, char *To, const Location &From,
                  const TaintBitmap &Taint, const TaintBitmap &Leaked) {
  uint64_t Staging = S->Map->takeStaging();
  bool Succeeded = Staging != 0;
  for (uint64_t At = 0; Succeeded && At < Taint.size();
       At += DeviceMap::StagingBytes) {
    Request Work =
        S->Map->request(Request::Redact, From,
                        std::min(DeviceMap::StagingBytes, Taint.size() - At));
    Work.From = (From + At).side(0);
    Work.To = {Staging};
    Succeeded = S->Contexts.serveNow(S, Work, *From.In) &&
                S->Vendor.read(To + At, Staging, Work.Width);
  }
  if (Staging)
    S->Map->returnStaging(Staging);
  TaintBitmap Allowed = Taint;
  Allowed.subtract(Leaked);
  Allowed.forEachRange([&](ByteRange Part) {
    Succeeded = Succeeded &&
                S->Vendor.read(To + Part.Begin, From.address() + Part.Begin,
                               Part.End - Part.Begin, From.In->Owner);
  });
  return Succeeded;
}

/// Delivers one row of a copy that has ordinary host memory on at least one
/// side, with zeros for the bytes \p Leaked.
bool deliverRow(Session &S, const Transfer &T, const Location &To,
                const Location &From, uint64_t Row, const TaintBitmap &Taint,
                const TaintBitmap &Leaked) {
  auto *Target = reinterpret_cast<char *>(T.toRow(Row));
  TaintBitmap Arrives = Taint;
  Arrives.subtract(Leaked);
  bool Succeeded = true;
  if (From) {
    Succeeded =
        readWithheld(S, Target, From + (Row * T.FromPitch), Taint, Leaked);
  } else {
    std::vector<char> Data(T.Width);
    for (uint64_t At = 0; At < T.Width; ++At)
      Data[At] = Leaked.test(At)
                     ? '\0'
                     : reinterpret_cast<const char *>(T.fromRow(Row))[At];
    if (To)
      Succeeded = S->Vendor.write(To.address() + (Row * T.ToPitch), Data.data(),
                                  T.Width, To.In->Owner);
    else
      std::memcpy(Target, Data.data(), T.Width);
    explicit_bzero(Data.data(), T.Width);
  }
  if (To)
    return Succeeded &&
           transfers::writeTaintNow(S, To + (Row * T.ToPitch), Arrives);
  S->Host.overwrite(T.toRow(Row), T.Width);
  S->Host.Taint.add(T.toRow(Row), Arrives);
  return Succeeded;
}

bool isSuppressed(Session &S, abi::Finding Kind) {
  Finding Candidate;
  Candidate.Kind = Kind;
  Candidate.Frames = S->Stacks.read(S.CallStack);
  return S->Results.Accepted.match(Candidate) != nullptr;
}

/// Whether every finding that the copy could make is suppressed, so that it
/// need not be blocked. The finding is of \p Kind where the destination allows
/// nothing, and leak-to-other where it is reserved for some secrets.
bool isAccepted(Session &S, const Transfer &T, const Location &To,
                abi::Finding Kind) {
  if (S->Results.Accepted.entries().empty())
    return false;
  S.symbolize();
  if (!S->Mode.HasLabels || !S->Map)
    return isSuppressed(S, Kind);
  Permissions Allowance = transfers::permissionsOf(S, T, To);
  bool IsAccepted = true;
  Allowance.forEachRefusal(
      Allowance.refuse(TaintBitmap(T.fromSpan(), true)),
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
  // A copy is blocked only if its destination is guarded or is ordinary host
  // memory. Kernels compute in managed memory, so zeros there would change the
  // program's results, and leaks to it are only reported.
  if (To ? !To.In->HasGuards || To.In->Kind == Allocation::Managed
         : !isAccessible(T.To, T.toSpan(), true) ||
               S->Vendor.isDeviceMemory(T.To))
    return false;
  abi::Finding Kind = !To || To.In->isOnHost() ? abi::Finding::LeakToHost
                                               : abi::Finding::LeakToSink;
  if (isAccepted(S, T, To, Kind) || !S->Map)
    return false;

  // Both sides are on the map, so the service kernel can make the copy and
  // withhold the leak, in the program's stream.
  if (To && From) {
    if (!transfers::copyWithinMap(S, T, To, From, Request::Deliver) ||
        (T.Blocking && !ContextTable::waitForStream(S, T.In)))
      S->Findings.reportUntracked(
          S, "a copy that was to be checked for leaks failed");
    return true;
  }

  std::optional<TaintBitmap> SourceTaint = transfers::taintOfSource(S, T, From);
  if (!SourceTaint || !S->Map || !SourceTaint->any())
    return false;
  Permissions Allowance = transfers::permissionsOf(S, T, To);
  TaintBitmap Leaked = Allowance.refuse(*SourceTaint);
  if (!Leaked.any())
    return false;

  bool Succeeded = ContextTable::waitForStream(S, T.In) && S->Map;
  transfers::reportLeak(S, Kind, T, From, Allowance, Leaked, true);
  S->Provenances.copy(transfers::rowsOf(T, To, false),
                      transfers::rowsOf(T, From, true), S.CallStack);
  for (uint64_t Row = 0; Succeeded && Row < T.Rows; ++Row)
    Succeeded = deliverRow(S, T, To, From, Row,
                           SourceTaint->slice(Row * T.FromPitch, T.Width),
                           Leaked.slice(Row * T.FromPitch, T.Width));
  if (!Succeeded)
    S->Findings.reportUntracked(S, "a copy that withheld a secret failed");
  return true;
}

} // namespace gputaint::blocking
