//===- ShadowGraph.cpp - A graph with the runtime's nodes added -----------===//

#include "runtime/api/ShadowGraph.h"

#include "runtime/api/Launches.h"
#include "runtime/api/Service.h"

#include <algorithm>

namespace gputaint::api {

namespace {

Slices transfersOf(GraphNode Node) {
  if (typeOf(Node) != GPU(GraphNodeTypeMemset))
    return copyOf(Node);
  GPU(MemsetParams) Fill{};
  return REAL(GraphMemsetNodeGetParams)(Node, &Fill) == Success
             ? filledBy(&Fill)
             : std::nullopt;
}

/// Calls \p Use with the parameters of a node that runs the service kernel for
/// \p Work. Returns whether that call succeeded.
template <typename Fn> bool withService(abi::Request Work, Fn Use) {
  ServiceLaunch L(Work);
  void *Arguments[] = {&Work};
  GPU(KernelNodeParams) Parameters{};
  Parameters.func = const_cast<void *>(L.Stub);
  Parameters.gridDim = L.Grid;
  Parameters.blockDim = L.Block;
  Parameters.kernelParams = Arguments;
  return Use(&Parameters) == Success;
}

} // namespace

Slices filledBy(const GPU(MemsetParams) * Fill) {
  return {{{Fill->dst, nullptr, Fill->width * Fill->elementSize, Fill->height,
            Fill->pitch}}};
}

template <typename Step> void ShadowGraph::setStep(GraphNode Node, Step New) {
  // After an update of the whole graph, there may be fewer steps than there
  // were.
  auto [Entry, IsNew] = Steps.try_emplace(Node, Work.Steps.size());
  if (Entry->second < Work.Steps.size()) {
    Work.Steps[Entry->second] = std::move(New);
    return;
  }
  Entry->second = Work.Steps.size();
  Work.Steps.emplace_back(std::move(New));
}

PlannedTransfer ShadowGraph::plan(const Slices &What, bool MayDeliver) {
  std::optional<PlannedTransfer> Plan;
  if (What && What->size() == 1) {
    Session S(Session::OnDeviceWithStack);
    Plan = S->Graphs.plan(S, What->front(), MayDeliver);
  }
  IsComplete &= Plan.has_value();
  return Plan.value_or(PlannedTransfer());
}

/// Adds the service node for the copy or fill \p Node. It runs after \p Node,
/// or in its place, and before all that depends on it.
void ShadowGraph::shadow(Graph G, GraphNode Node) {
  PlannedTransfer Plan = plan(transfersOf(Node), true);
  Shadowed New{nullptr, Plan.Step.Work.Op == abi::Request::Deliver};
  std::vector Before = dependenciesOf(Node), After = dependentsOf(Node);
  if (!New.Replaces)
    Before = {Node};
  bool Succeeded = withService(Plan.Step.Work, [&](auto *Parameters) {
    return REAL(GraphAddKernelNode)(&New.Service, G, Before.data(),
                                    Before.size(), Parameters);
  });
  for (GraphNode Next : After)
    Succeeded = Succeeded && addEdge(G, New.Service, Next) == Success;
  if (Succeeded && New.Replaces) {
    Succeeded = REAL(GraphDestroyNode)(Node) == Success;
    for (auto &[Original, Twin] : Nodes)
      Twin = Twin == Node ? New.Service : Twin;
    Node = New.Service;
  }
  IsComplete &= Succeeded;
  Copies[Node] = New;
  setStep(Node, Plan);
}

void ShadowGraph::setKernel(GraphNode Node, const GPU(KernelNodeParams) & K) {
  if (K.func != ServiceLaunch({}).Stub) {
    Session S(Session::OnDevice);
    return setStep(Node, LaunchTracker::save(
                             S, describeLaunch(K.func, K.gridDim, K.blockDim,
                                               K.kernelParams, K.extra)));
  }
  // This node already runs the service kernel, because the program captured a
  // flow or a part's return. Its argument is the request.
  PlannedTransfer Plan;
  if (K.kernelParams)
    Plan.Step.Work = *static_cast<const abi::Request *>(K.kernelParams[0]);
  setStep(Node, Plan);
}

void ShadowGraph::setCopy(GPU(GraphExec_t) Exec, GraphNode Node,
                          const Slices &What) {
  auto Found = Copies.find(Node);
  if (Found == Copies.end()) {
    IsComplete = false;
    return;
  }
  auto [Service, Replaces] = Found->second;
  PlannedTransfer Plan = plan(What, Replaces);
  // The program's node was replaced, so the service node must also move the
  // data.
  if (Replaces && Plan.Step.Work.Op == abi::Request::Copy)
    Plan.Step.Work.Op = abi::Request::Deliver;
  setStep(Node, Plan);
  KeepLastError Hidden;
  IsComplete &= withService(Plan.Step.Work, [&](auto *Parameters) {
    return REAL(GraphExecKernelNodeSetParams)(Exec, Service, Parameters);
  });
}

/// The vendor requires the new child to have the shape of the old one.
void ShadowGraph::setChild(GraphNode Node, GraphWork New) {
  auto [First, End] = Children[Node];
  if (End - First == New.Steps.size() && End <= Work.Steps.size())
    std::ranges::move(New.Steps, Work.Steps.begin() + ptrdiff_t(First));
  else
    IsComplete = false;
}

/// Records the work of \p G and its children. With \p AddsServiceNodes, \p G
/// must be the runtime's clone, and each copy or fill gets a service node.
/// Returns true if \p G has a copy or fill, and so needs cloning.
bool ShadowGraph::visit(Graph G, bool AddsServiceNodes) {
  bool Transfers = false;
  for (GraphNode Node : nodesInOrder(G)) {
    GPU(GraphNodeType) Type = typeOf(Node);
    if (Type == GPU(GraphNodeTypeKernel)) {
      GPU(KernelNodeParams) Kernel{};
      (void)REAL(GraphKernelNodeGetParams)(Node, &Kernel);
      setKernel(Node, Kernel);
    } else if (Type == GPU(GraphNodeTypeMemcpy) ||
               Type == GPU(GraphNodeTypeMemset)) {
      Transfers = true;
      if (AddsServiceNodes)
        shadow(G, Node);
    } else if (Graph Child = childOf(Node)) {
      size_t First = Work.Steps.size();
      Transfers |= visit(Child, AddsServiceNodes);
      Children[Node] = {First, Work.Steps.size()};
    } else {
      IsComplete &= Type == GPU(GraphNodeTypeHost) ||
                    Type == GPU(GraphNodeTypeEmpty) ||
                    Type == GPU(GraphNodeTypeWaitEvent) ||
                    Type == GPU(GraphNodeTypeEventRecord);
    }
  }
  return Transfers;
}

ShadowGraph ShadowGraph::of(Graph Original) {
  KeepLastError Hidden;
  ShadowGraph AsItIs, Copied;
  Graph Clone = nullptr;
  if (!AsItIs.visit(Original, false))
    return AsItIs;
  // The vendor refuses to clone a graph that allocates or frees memory.
  if (cloneGraph(&Clone, Original) != Success) {
    AsItIs.IsComplete = false;
    return AsItIs;
  }
  Copied.Clone.reset(Clone, [](Graph G) {
    KeepLastError Hidden;
    (void)destroyGraph(G);
  });
  for (GraphNode Node : nodesOf(Original))
    (void)REAL(GraphNodeFindInClone)(&Copied.Nodes[Node], Node, Clone);
  Copied.visit(Clone, true);
  return Copied;
}

GraphNode ShadowGraph::nodeInClone(GraphNode Original) const {
  auto Found = Nodes.find(Original);
  return Found == Nodes.end() ? Original : Found->second;
}

} // namespace gputaint::api
