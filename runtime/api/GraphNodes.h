//===- GraphNodes.h - Walks the vendor's graphs -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_GRAPHNODES_H
#define GPUTAINT_RUNTIME_API_GRAPHNODES_H

#include "runtime/api/Real.h"

#include <vector>

namespace gputaint::api {

using Graph = GPU(Graph_t);
using GraphNode = GPU(GraphNode_t);

std::vector<GraphNode> nodesOf(Graph G);
/// Returns the nodes of \p G, each after those that it depends on.
std::vector<GraphNode> nodesInOrder(Graph G);
std::vector<GraphNode> dependenciesOf(GraphNode Node);
std::vector<GraphNode> dependentsOf(GraphNode Node);
/// Makes \p To depend on \p From.
Status addEdge(Graph G, GraphNode From, GraphNode To);
GPU(GraphNodeType) typeOf(GraphNode Node);
/// Returns the graph that a child-graph node runs, or null for any other node.
Graph childOf(GraphNode Node);

} // namespace gputaint::api

#endif
