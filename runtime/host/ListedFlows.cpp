//===- ListedFlows.cpp - Flows through arrays of pointers -----------------===//

#include "runtime/host/ListedFlows.h"

#include "runtime/host/Runtime.h"

namespace gputaint::listed {

namespace {

Footprint::AccessRange reachOf(const abi::Request &R,
                               const abi::Request::Side &S) {
  if (S.IsListed)
    return {std::nullopt, {0, UINT64_MAX}, 0, 0};
  uint64_t Span = ((R.Rows - 1) * S.Pitch) + ((R.Layers - 1) * S.LayerPitch) +
                  ((S.Runs - 1) * S.RunPitch) + S.Width;
  return {S.Address, {S.Address, S.Address + Span}, 0, 0};
}

/// Returns a made-up kernel for one call site of a library function, so that
/// all its flows make one step of a route. The Session parameter shows that the
/// caller holds the lock, which guards the table.
std::shared_ptr<const KernelSummary>
kernelOf(Session & /*Locked*/, const char *Function, StackDepot::Id Where) {
  static auto *const KernelsBySite =
      new std::map<std::pair<const char *, StackDepot::Id>,
                   std::shared_ptr<KernelSummary>>;
  std::shared_ptr<KernelSummary> &Kernel = (*KernelsBySite)[{Function, Where}];
  if (!Kernel) {
    Kernel = std::make_shared<KernelSummary>();
    Kernel->Name = Function;
    Kernel->Places = {Where};
  }
  return Kernel;
}

} // namespace

std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                const char *Function) {
  const abi::Request &R = Step.Work;
  // A flow that cleans needs no tracing, since clean bytes may keep a
  // provenance.
  if (R.Cleans)
    return nullptr;
  // The flow counts as a launch. AllocationTable::isKnownClean() would
  // otherwise take the allocations that it writes for clean.
  ++S->Launches.StartedCount;

  auto Launch = std::make_shared<Footprint>();
  Launch->Kernel = kernelOf(S, Function, Step.Where);
  Launch->Writes = {reachOf(R, R.To)};
  if (R.From.Address)
    Launch->Reads = {reachOf(R, R.From)};
  ProvenanceMap::Inputs Read = S->Provenances.inputsOf(*Launch);
  Read.Secrets |= Step.Added;
  if (Read.Secrets && !Read.Node)
    Read.Node = S->Diagram.kernel(Function, {});
  S->Provenances.store(Launch, Read);

  StreamKey Key(S.Context, In);
  LaunchTracker::followPolling(S, Key);
  if (!R.Event)
    return nullptr;
  return S->Pending.add(
      {Key, Step.Where, nullptr, DeviceMap::eventOf(R), {Read.Secrets}});
}

bool serve(Session &S, const Update &Step, Stream In, const char *Function) {
  // This keeps another thread's wait from counting the flow as finished before
  // it has been submitted.
  ++S->Launches.Unsubmitted;
  std::shared_ptr Item = listed::trace(S, Step, In, Function);
  bool Succeeded = S->Contexts.serve(S, Step.Work, In);
  if (Item)
    S->Pending.submitted(*Item);
  --S->Launches.Unsubmitted;
  return Succeeded;
}

} // namespace gputaint::listed
