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
bool readWithheld(Session &S, char *To, const Location &From, const Bits &Taint,
                  const Bits &Leaked) {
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
           S->Device.read(To + At, Staging, Work.Width);
  }
  if (Staging)
    S->Map->returnStaging(Staging);
  Bits Allowed = Taint;
  Allowed.subtract(Leaked);
  Allowed.forEachRange([&](ByteRange Part) {
    Done = Done && S->Device.read(To + Part.Begin, From.address() + Part.Begin,
                                  Part.End - Part.Begin, From.In->Owner);
  });
  return Done;
}

/// Delivers one row of a copy that has ordinary host memory on at least one
/// side, with zeros for the bytes \p Leaked.
bool deliverRow(Session &S, const Transfer &T, const Location &To,
                const Location &From, uint64_t Row, const Bits &Taint,
                const Bits &Leaked) {
  auto *Target = reinterpret_cast<char *>(T.toRow(Row));
  Bits Arrives = Taint;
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
      Done = S->Device.write(To.address() + (Row * T.ToPitch), Data.data(),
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
  Here.Frames = S->Stacks.read(S.Here);
  return S->Results.Accepted.match(Here) != nullptr;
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
  Permissions Place = transfers::permissionsOf(S, T, To);
  bool IsAccepted = true;
  Place.forEachRefusal(
      Place.refuse(Bits(T.fromSpan(), true)),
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
  Location To = S->Memory.locate(T.To, T.toSpan()),
           From = S->Memory.locate(T.From, T.fromSpan());
  if (From && From.In->Kind == Allocation::Array)
    return false;
  // A copy is blocked only if its destination is guarded or is ordinary host
  // memory. Kernels compute in managed memory, so zeros there would change the
  // program's results, and leaks to it are only reported.
  if (To ? !To.In->HasGuards || To.In->Kind == Allocation::Managed
         : !isAccessible(T.To, T.toSpan(), true) ||
               S->Device.isDeviceMemory(T.To))
    return false;
  abi::Finding Kind = !To || To.In->isOnHost() ? abi::Finding::LeakToHost
                                               : abi::Finding::LeakToSink;
  if (isAccepted(S, T, To, Kind) || !S->Map)
    return false;

  // Both sides are on the map, so the service kernel can make the copy and
  // withhold the leak, in the program's stream.
  if (To && From) {
    if (!transfers::copyWithinMap(S, T, To, From, Request::Deliver) ||
        (T.Blocking && !Devices::waitForStream(S, T.In)))
      S->Found.untracked(S, "a copy that was to be checked for leaks failed");
    return true;
  }

  std::optional<Bits> Whole = transfers::taintOfSource(S, T, From);
  if (!Whole || !S->Map || !Whole->any())
    return false;
  Permissions Place = transfers::permissionsOf(S, T, To);
  Bits Leaked = Place.refuse(*Whole);
  if (!Leaked.any())
    return false;

  bool Done = Devices::waitForStream(S, T.In) && S->Map;
  transfers::reportLeak(S, Kind, T, From, Place, Leaked, true);
  S->Secrets.copy(transfers::rowsOf(T, To, false),
                  transfers::rowsOf(T, From, true), S.Here);
  for (uint64_t Row = 0; Done && Row < T.Rows; ++Row)
    Done = deliverRow(S, T, To, From, Row,
                      Whole->slice(Row * T.FromPitch, T.Width),
                      Leaked.slice(Row * T.FromPitch, T.Width));
  if (!Done)
    S->Found.untracked(S, "a copy that withheld a secret failed");
  return true;
}

} // namespace gputaint::blocking
