//===- Findings.cpp - The findings that the host makes itself -------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

#include <algorithm>

namespace gputaint {

Finding &Tracker::report(Finding New, const Cause &From) {
  return Results.add(std::move(New), [&](Finding &Merged) {
    RouteWriter(Stacks, Graph, Secrets, Map.get()).explain(Merged, From);
  });
}

void Tracker::unmodelled(const char *Call) {
  Lock Held(Mutex);
  // A graph's kernels are tracked once their modules are linked.
  if (followsTransfers())
    reportUntracked(concat("taint does not follow ", demangled(Call)));
  // The call may start kernels.
  ++LaunchesBegun;
  if (Map)
    Map->update();
}

void Tracker::bypassed(const char *Call) {
  Lock Held(Mutex);
  std::string Reason = concat("taint does not follow ", Call);
  HasUnseenLaunches = true;
  if (!followsTransfers()) {
    EarlyBypasses.insert(std::move(Reason));
    return;
  }
  EarlyBypasses.erase(Reason);
  reportUntracked(Reason);
}

void Tracker::reportUnseenWork() {
  for (const std::string &Reason : EarlyBypasses)
    reportUntracked(Reason, false);
  for (const std::string &Name : Device.closedCode(Summarized))
    reportUntracked(
        concat("'", Name,
               "' is in use, and its work on the device is not seen"),
        false);
}

void Tracker::reportUntracked(const std::string &Reason, bool WithStack) {
  Finding F;
  F.Kind = abi::Finding::Untracked;
  F.Reason = Reason;
  if (WithStack)
    F.Frames = Stacks.read(Stacks.capture());
  report(std::move(F));
}

std::string Tracker::describe(const Allocation &A) {
  return concat(gputaint::describe(A, Stacks), " (", counted(A.Size, "byte"),
                ')');
}

Finding::Extent Tracker::extent(const Allocation &A, ByteRange Bytes,
                                bool IsDestination) {
  return {describe(A), A.isIndexed() ? std::optional(A.Index) : std::nullopt,
          Bytes, IsDestination};
}

Cause Tracker::causeIn(uint64_t Address, const Bits &Chosen) {
  auto [Begin, End] = Chosen.hull();
  return {Secrets.of(Address, Chosen),
          ByteRange{Address + Begin, Address + End}};
}

void Tracker::reportCopy(abi::Finding Kind, const Transfer &T,
                         const Location &From, const Bits &Leaked,
                         bool Withheld) {
  Finding F;
  F.Kind = Kind;
  F.Bytes = Leaked.count();
  F.Withheld = Withheld;
  F.Frames = Stacks.read(Stacks.capture());
  if (auto [Begin, End] = Leaked.hull(); From)
    F.Range = extent(*From.In, {From.Offset + Begin, From.Offset + End}, false);
  report(std::move(F), causeIn(rowsOf(T, From, true).Address, Leaked));
}

} // namespace gputaint
