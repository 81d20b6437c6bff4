//===- GraphNodes.cpp - Walks the vendor's graphs -------------------------===//

#include "runtime/api/GraphNodes.h"

#include <map>

namespace gputaint::api {

namespace {

/// Returns the nodes from a function of the vendor's that must be called twice:
/// once for their count, and once for the nodes.
template <typename Fn> std::vector<GraphNode> list(Fn Get) {
  size_t Count = 0;
  std::vector<GraphNode> Nodes(Get(nullptr, &Count) == Success ? Count : 0);
  if (!Nodes.empty() && Get(Nodes.data(), &Count) != Success)
    Nodes.clear();
  return Nodes;
}

/// Calls a function on a graph's edges, whose last parameter is their count. In
/// CUDA 13 the edges' data comes before the count, and the runtime passes null.
template <SymbolName Name, typename Last, typename... First>
Status callOnEdges(Last Count, First... Arguments) {
  (void)IsPreloaded<Name>;
  void *Address = SlotOf<Name>.get();
  if (hasCuda12Signatures())
    return RealFunction<Status(First..., Last)>{Address}(Arguments..., Count);
  return RealFunction<Status(First..., void *, Last)>{Address}(Arguments...,
                                                               nullptr, Count);
}

template <SymbolName Name> std::vector<GraphNode> neighbours(GraphNode Node) {
  return list([&](GraphNode *Out, size_t *Count) {
    return callOnEdges<Name>(Count, Node, Out);
  });
}

} // namespace

std::vector<GraphNode> nodesOf(Graph G) {
  return list([&](GraphNode *Out, size_t *Count) {
    return REAL(GraphGetNodes)(G, Out, Count);
  });
}

std::vector<GraphNode> dependenciesOf(GraphNode Node) {
  return neighbours<GPUTAINT_QUOTED(GPU(GraphNodeGetDependencies))>(Node);
}

std::vector<GraphNode> dependentsOf(GraphNode Node) {
  return neighbours<GPUTAINT_QUOTED(GPU(GraphNodeGetDependentNodes))>(Node);
}

Status addEdge(Graph G, GraphNode From, GraphNode To) {
  return callOnEdges<GPUTAINT_QUOTED(GPU(GraphAddDependencies))>(size_t(1), G,
                                                                 &From, &To);
}

std::vector<GraphNode> nodesInOrder(Graph G) {
  std::vector<GraphNode> Order;
  std::map<GraphNode, size_t> Waiting;
  for (GraphNode Node : nodesOf(G)) {
    Waiting[Node] = dependenciesOf(Node).size();
    if (Waiting[Node] == 0)
      Order.push_back(Node);
  }
  for (size_t Done = 0; Done < Order.size(); ++Done)
    for (GraphNode Next : dependentsOf(Order[Done]))
      if (--Waiting[Next] == 0)
        Order.push_back(Next);
  // If the vendor has refused to list some edges, the nodes that are left go
  // last.
  for (auto [Node, Count] : Waiting)
    if (Count != 0)
      Order.push_back(Node);
  return Order;
}

GPU(GraphNodeType) typeOf(GraphNode Node) {
  GPU(GraphNodeType) Type = GPU(GraphNodeTypeCount);
  (void)REAL(GraphNodeGetType)(Node, &Type);
  return Type;
}

Graph childOf(GraphNode Node) {
  Graph Child = nullptr;
  if (typeOf(Node) == GPU(GraphNodeTypeGraph))
    (void)REAL(GraphChildGraphNodeGetGraph)(Node, &Child);
  return Child;
}

} // namespace gputaint::api
