//===- Withholding.cpp - Copies that deliver zeros for secrets ------------===//
//
// With `on_leak=block` or `abort`, a copy that would leak is not passed to the
// vendor. It is done here, and the program sees it succeed.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Tracker.h"

#include <cstring>

namespace gputaint {

using abi::Request;

/// The secrets are zeroed on the device, so that they never reach the process.
bool Tracker::readWithheld(char *To, const Location &From, const Bits &Taint,
                           const Bits &Leaked) {
  uint64_t Staging = Map->takeStaging();
  bool Done = Staging != 0;
  for (uint64_t At = 0; Done && At < Taint.size();
       At += DeviceMap::StagingBytes) {
    Request Work =
        Map->request(Request::Redact, From,
                     std::min(DeviceMap::StagingBytes, Taint.size() - At));
    Work.From = Location{From.In, From.Offset + At}.side(0);
    Work.To = {Staging};
    Done = Map->serveNow(Work) && Device.read(To + At, Staging, Work.Width);
  }
  if (Staging)
    Map->returnStaging(Staging);
  Bits Allowed = Taint;
  Allowed.subtract(Leaked);
  for (auto [Begin, End] : Allowed.ranges())
    Done = Done && Device.read(To + Begin, From.address() + Begin, End - Begin);
  return Done;
}

/// At most one side is on the map.
bool Tracker::deliverRow(Lock &Held, const Transfer &T, const Location &To,
                         const Location &From, uint64_t Row, const Bits &Taint,
                         const Bits &Leaked) {
  auto *Target = reinterpret_cast<char *>(T.toRow(Row));
  Bits Arrives = Taint;
  Arrives.subtract(Leaked);
  bool Done = true;
  if (From) {
    Done = readWithheld(Target, {From.In, From.Offset + (Row * T.FromPitch)},
                        Taint, Leaked);
  } else {
    std::vector<char> Data(T.Width);
    for (uint64_t At = 0; At < T.Width; ++At)
      Data[At] = Leaked.test(At)
                     ? '\0'
                     : reinterpret_cast<const char *>(T.fromRow(Row))[At];
    if (To)
      Done =
          Device.write(To.address() + (Row * T.ToPitch), Data.data(), T.Width);
    else
      std::memcpy(Target, Data.data(), T.Width);
    explicit_bzero(Data.data(), T.Width);
  }
  if (To)
    return Done && writeTaint(Held, {To.In, To.Offset + (Row * T.ToPitch)},
                              Arrives, T.In, false);
  HostTaint.clear(T.toRow(Row), T.Width);
  HostTaint.add(T.toRow(Row), Arrives);
  return Done;
}

bool Tracker::deliver(const Transfer &T) {
  Lock Held(Mutex);
  bool Fits = T.Rows == 1 || (T.Width <= T.ToPitch && T.Width <= T.FromPitch);
  if (!T.From || !T.To || T.Width == 0 || T.Rows == 0 || !Fits ||
      !followsTransfers())
    return false;
  Location To = locate(T.To, T.toSpan()), From = locate(T.From, T.fromSpan());
  if (From && From.In->Kind == Allocation::Array)
    return false;
  if (To ? !withholdsIn(*To.In)
         : !isAccessible(T.To, T.toSpan(), true) || Device.isDeviceMemory(T.To))
    return false;

  Finding Here;
  Here.Kind = !To || To.In->isOnHost() ? abi::Finding::LeakToHost
                                       : abi::Finding::LeakToSink;
  if (!Results.Accepted.entries().empty()) {
    Here.Frames = Stacks.read(Stacks.capture());
    if (Results.Accepted.match(Here))
      return false;
  }

  // The runtime's kernel does this copy in the program's stream.
  if (To && From) {
    if (!SecretsLive)
      return false;
    if (!copyWithinMap(T, To, From, Request::Deliver) ||
        (T.Blocking && !wait(Held, T.In)))
      reportUntracked("a copy that was to be checked for leaks failed");
    return true;
  }

  std::optional<Bits> Whole = taintOfSource(Held, T, From);
  if (!Whole || !Map || !Whole->any())
    return false;
  Bits Reported =
      To ? Map->guards().reported(To.rangeOnMap(T.toSpan())) : Bits();
  Bits Leaked(T.fromSpan());
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    Bits Allowed =
        To ? Bits(T.Width, true) : HostAllowed.read(T.toRow(Row), T.Width);
    if (To)
      Allowed.subtract(Reported.slice(Row * T.ToPitch, T.Width));
    Bits Own = Whole->slice(Row * T.FromPitch, T.Width);
    Own.subtract(Allowed);
    Leaked.merge(Row * T.FromPitch, Own, 0, T.Width);
  }
  if (!Leaked.any())
    return false;

  bool Done = wait(Held, T.In) && Map;
  reportCopy(Here.Kind, T, From, Leaked, true);
  Secrets.copy(rowsOf(T, To, false), rowsOf(T, From, true), Stacks.capture());
  for (uint64_t Row = 0; Done && Row < T.Rows; ++Row)
    Done = deliverRow(Held, T, To, From, Row,
                      Whole->slice(Row * T.FromPitch, T.Width),
                      Leaked.slice(Row * T.FromPitch, T.Width));
  if (!Done || !wait(Held, T.In))
    reportUntracked("a copy that withheld a secret failed");
  return true;
}

} // namespace gputaint
