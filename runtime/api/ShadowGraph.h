//===- ShadowGraph.h - A graph with the runtime's nodes added ---*- C++ -*-===//
//
// A graph's copies and fills run without a call that the runtime could see. So
// when the program instantiates a graph, the runtime instantiates a clone in
// its place, in which a node of the service kernel follows each of them:
//
//    the program's graph:   kernel A --> copy ---------------> kernel B
//    the runtime's clone:   kernel A --> copy --> service ---> kernel B
//
// The program never sees the added nodes. Calls that change a node of the
// executable graph are redirected to the clone's node. Since this happens at
// instantiation, it serves captured graphs and hand-built ones alike.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_SHADOWGRAPH_H
#define GPUTAINT_RUNTIME_API_SHADOWGRAPH_H

#include "runtime/api/CopyNodes.h"

namespace gputaint::api {

/// Returns the transfer that a fill node with these parameters makes.
Slices filledBy(const GPU(MemsetParams) * Fill);

/// What the runtime keeps for one executable graph. It has no lock, since the
/// vendors let only one thread use a graph at a time.
struct ShadowGraph {
  /// The service node that was added for one copy or fill.
  struct Shadowed {
    GraphNode Service;
    /// Whether the service node has replaced the program's node, in order to
    /// withhold leaks.
    bool Replaces;
  };

  /// Records the work of the program's graph, and clones it if it has a copy or
  /// fill.
  static ShadowGraph of(Graph Original);

  /// Returns the clone's node for one of the program's, or the same node if
  /// there is no clone.
  GraphNode nodeInClone(GraphNode Original) const;
  /// setKernel(), setCopy() and setChild() record what a node of the executable
  /// graph does from now on. They take a result of nodeInClone().
  void setKernel(GraphNode Node, const GPU(KernelNodeParams) & K);
  void setCopy(GPU(GraphExec_t) Exec, GraphNode Node, const Slices &What);
  void setChild(GraphNode Node, GraphWork New);

  /// The clone, or null if the program's own graph is used.
  std::shared_ptr<std::remove_pointer_t<Graph>> Clone;
  /// The service node for each of the clone's copies and fills.
  std::map<GraphNode, Shadowed> Copies;
  GraphWork Work;
  /// Whether taint follows every node.
  bool IsComplete = true;

private:
  template <typename Step> void setStep(GraphNode Node, Step New);
  PlannedTransfer plan(const Slices &What, bool MayDeliver);
  void shadow(Graph G, GraphNode Node);
  bool visit(Graph G, bool AddsServiceNodes);

  /// The clone's node for each of the program's.
  std::map<GraphNode, GraphNode> Nodes;
  /// The index in Work.Steps of each of the clone's nodes.
  std::map<GraphNode, size_t> Steps;
  /// The first step of each child graph, and the one after its last.
  std::map<GraphNode, std::pair<size_t, size_t>> Children;
};

} // namespace gputaint::api

#endif
