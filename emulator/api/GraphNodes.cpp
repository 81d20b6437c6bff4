//===- GraphNodes.cpp - Building and reading a graph's nodes --------------===//

#include "emulator/api/Graph.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

using Node = Graph::Node;

Node *findCopy(Graph &In, NodeHandle Original) {
  auto Found = llvm::find_if(
      In.Nodes, [&](const Node &N) { return N.Origin == &nodeOf(Original); });
  return Found == In.Nodes.end() ? nullptr : &*Found;
}

Status add(NodeHandle *Out, GPU(Graph_t) To, const NodeHandle *After,
           size_t Count, NodeAction Action) {
  if (!Out || !To)
    return recordError(GPU(ErrorInvalidValue));
  Node &New =
      graphOf(To).Nodes.emplace_back(Node{&graphOf(To), std::move(Action), {}});
  for (NodeHandle Earlier : llvm::ArrayRef(After, Count))
    New.After.push_back(&nodeOf(Earlier));
  return succeedWith(Out, handleOf(New));
}

Status change(Node *N, NodeAction Action) {
  if (!N || N->Action.index() != Action.index())
    return recordError(GPU(ErrorInvalidValue));
  N->Action = std::move(Action);
  return succeed();
}

Status change(GPU(GraphExec_t) Exec, NodeHandle Original, NodeAction Action) {
  return change(findCopy(graphOf(Exec), Original), std::move(Action));
}

template <typename T> Status read(NodeHandle N, T *Out) {
  T *Found = std::get_if<T>(&nodeOf(N).Action);
  return Found ? succeedWith(Out, *Found) : recordError(GPU(ErrorInvalidValue));
}

/// Lists the nodes of \p G that pass \p Test, as the vendors' queries do. If
/// \p Out is null they are only counted, and otherwise \p Count limits them.
Status select(Graph &G, NodeHandle *Out, size_t *Count,
              llvm::function_ref<bool(Node &)> Test) {
  size_t Found = 0;
  for (Node &N : G.Nodes)
    if (Test(N) && (!Out || Found < *Count)) {
      if (Out)
        Out[Found] = handleOf(N);
      ++Found;
    }
  return succeedWith(Count, Found);
}

/// Picks the count from the arguments of a function on edges, which takes it
/// last. CUDA 13 has added a parameter for the edges' data before it, so its
/// position depends on the release.
template <typename T> T edgeCount(T In12, T In13) {
  return hasCuda12Signatures() ? In12 : In13;
}

} // namespace

#define ADD_NODE(Name, ...)                                                    \
  EMULATOR_EXPORT Status GPU(GraphAdd##Name)(                                  \
      NodeHandle * Out, GPU(Graph_t) To, const NodeHandle *After,              \
      size_t Count __VA_OPT__(, ) __VA_ARGS__)

ADD_NODE(EmptyNode) { return add(Out, To, After, Count, {}); }
ADD_NODE(MemcpyNode, const GPU(Memcpy3DParms) * Copy) {
  return add(Out, To, After, Count, CopyCall{*Copy});
}
ADD_NODE(MemsetNode, const GPU(MemsetParams) * Fill) {
  return add(Out, To, After, Count, *Fill);
}
ADD_NODE(HostNode, const GPU(HostNodeParams) * Host) {
  return add(Out, To, After, Count, *Host);
}
ADD_NODE(ChildGraphNode, GPU(Graph_t) Child) {
  return add(Out, To, After, Count, Subgraph(graphOf(Child).clone()));
}
ADD_NODE(MemcpyNode1D, void *Target, const void *Source, size_t Size,
         GPU(MemcpyKind) Kind) {
  return add(Out, To, After, Count,
             CopyCall::linear(Target, Source, Size, Kind));
}
ADD_NODE(MemcpyNodeToSymbol, const void *Symbol, const void *Source,
         size_t Size, size_t Offset, GPU(MemcpyKind) Kind) {
  return withSymbol(Symbol, Size, Offset, [&](void *Target) {
    return add(Out, To, After, Count,
               CopyCall::linear(Target, Source, Size, Kind));
  });
}
ADD_NODE(MemcpyNodeFromSymbol, void *Target, const void *Symbol, size_t Size,
         size_t Offset, GPU(MemcpyKind) Kind) {
  return withSymbol(Symbol, Size, Offset, [&](void *Source) {
    return add(Out, To, After, Count,
               CopyCall::linear(Target, Source, Size, Kind));
  });
}
ADD_NODE(KernelNode, const GPU(KernelNodeParams) * Shape) {
  KernelCall Call;
  Status Error = describeCall(*Shape, Call);
  return Error ? Error : add(Out, To, After, Count, Call);
}

EMULATOR_EXPORT Status GPU(GraphMemcpyNodeSetParams)(NodeHandle N,
                                                     const GPU(Memcpy3DParms) *
                                                         Copy) {
  return Copy ? change(&nodeOf(N), CopyCall{*Copy})
              : recordError(GPU(ErrorInvalidValue));
}
EMULATOR_EXPORT Status GPU(GraphMemcpyNodeSetParams1D)(NodeHandle N, void *To,
                                                       const void *From,
                                                       size_t Size,
                                                       GPU(MemcpyKind) Kind) {
  return change(&nodeOf(N), CopyCall::linear(To, From, Size, Kind));
}

EMULATOR_EXPORT Status GPU(GraphExecKernelNodeSetParams)(
    GPU(GraphExec_t) Exec, NodeHandle N, const GPU(KernelNodeParams) * Shape) {
  KernelCall Call;
  Status Error = describeCall(*Shape, Call);
  return Error ? Error : change(Exec, N, Call);
}
EMULATOR_EXPORT Status GPU(GraphExecMemsetNodeSetParams)(
    GPU(GraphExec_t) Exec, NodeHandle N, const GPU(MemsetParams) * Fill) {
  return change(Exec, N, *Fill);
}
EMULATOR_EXPORT Status GPU(GraphExecMemcpyNodeSetParams1D)(
    GPU(GraphExec_t) Exec, NodeHandle N, void *To, const void *From,
    size_t Size, GPU(MemcpyKind) Kind) {
  return change(Exec, N, CopyCall::linear(To, From, Size, Kind));
}

UNTYPED(GPU(GraphAddDependencies), GPU(Graph_t) /*G*/, const NodeHandle *From,
        const NodeHandle *To, size_t CountIn12, size_t CountIn13) {
  size_t Count = edgeCount(CountIn12, CountIn13);
  for (size_t I = 0; I < Count; ++I)
    nodeOf(To[I]).After.push_back(&nodeOf(From[I]));
  return succeed();
}

EMULATOR_EXPORT Status GPU(GraphDestroyNode)(NodeHandle N) {
  std::list<Node> &All = nodeOf(N).Owner->Nodes;
  for (Node &Other : All)
    std::erase(Other.After, &nodeOf(N));
  All.remove_if([&](Node &Each) { return handleOf(Each) == N; });
  return succeed();
}

EMULATOR_EXPORT Status GPU(GraphGetNodes)(GPU(Graph_t) G, NodeHandle *Out,
                                          size_t *Count) {
  return select(graphOf(G), Out, Count, [](Node &) { return true; });
}
UNTYPED(GPU(GraphNodeGetDependencies), NodeHandle N, NodeHandle *Out,
        size_t *CountIn12, size_t *CountIn13) {
  return select(
      *nodeOf(N).Owner, Out, edgeCount(CountIn12, CountIn13),
      [&](Node &Other) { return llvm::is_contained(nodeOf(N).After, &Other); });
}
UNTYPED(GPU(GraphNodeGetDependentNodes), NodeHandle N, NodeHandle *Out,
        size_t *CountIn12, size_t *CountIn13) {
  return select(
      *nodeOf(N).Owner, Out, edgeCount(CountIn12, CountIn13),
      [&](Node &Other) { return llvm::is_contained(Other.After, &nodeOf(N)); });
}
EMULATOR_EXPORT Status GPU(GraphNodeFindInClone)(NodeHandle *Out,
                                                 NodeHandle Original,
                                                 GPU(Graph_t) Clone) {
  Node *Found = findCopy(graphOf(Clone), Original);
  return Found ? succeedWith(Out, handleOf(*Found))
               : recordError(GPU(ErrorInvalidValue));
}

EMULATOR_EXPORT Status GPU(GraphNodeGetType)(NodeHandle N,
                                             GPU(GraphNodeType) * Out) {
  // The type of each alternative of NodeAction, in that order.
  constexpr GPU(GraphNodeType)
      Types[] = {GPU(GraphNodeTypeEmpty),  GPU(GraphNodeTypeKernel),
                 GPU(GraphNodeTypeMemcpy), GPU(GraphNodeTypeMemset),
                 GPU(GraphNodeTypeHost),   GPU(GraphNodeTypeGraph),
                 GPU(GraphNodeTypeHost)};
  return succeedWith(Out, Types[nodeOf(N).Action.index()]);
}
EMULATOR_EXPORT Status GPU(GraphMemcpyNodeGetParams)(NodeHandle N,
                                                     GPU(Memcpy3DParms) * Out) {
  CopyCall Copy{};
  if (Status Error = read(N, &Copy))
    return Error;
  // For a linear copy, ROCm returns a structure that it has never initialised.
  // Junk stands in for that, so that a caller who trusts it fails.
  if (Copy.IsLinear && !DescribesLinearCopies)
    std::memset(&Copy.Shape, 0xa5, sizeof Copy.Shape);
  return succeedWith(Out, Copy.Shape);
}
EMULATOR_EXPORT Status GPU(GraphMemsetNodeGetParams)(NodeHandle N,
                                                     GPU(MemsetParams) * Out) {
  return read(N, Out);
}
EMULATOR_EXPORT Status GPU(GraphKernelNodeGetParams)(NodeHandle N,
                                                     GPU(KernelNodeParams) *
                                                         Out) {
  auto *Call = std::get_if<KernelCall>(&nodeOf(N).Action);
  if (!Call)
    return recordError(GPU(ErrorInvalidValue));
  Call->Shape.kernelParams = Call->pointers();
  return succeedWith(Out, Call->Shape);
}
EMULATOR_EXPORT Status GPU(GraphChildGraphNodeGetGraph)(NodeHandle N,
                                                        GPU(Graph_t) * Out) {
  Subgraph Child;
  Status Error = read(N, &Child);
  return Error ? Error
               : succeedWith(Out, reinterpret_cast<GPU(Graph_t)>(Child.get()));
}
