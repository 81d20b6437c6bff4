//===- ShadowGraph.h - A graph with the runtime's nodes added ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_SHADOWGRAPH_H
#define GPUTAINT_RUNTIME_API_SHADOWGRAPH_H

#include "runtime/api/CopyNodes.h"

namespace gputaint::api {

Slices filledBy(const GPU(MemsetParams) * Fill);

/// What is instantiated is a copy of the program's graph, in which the
/// runtime's kernel follows each copy and fill. The program never sees those
/// nodes, and captured graphs need nothing of their own.
///
/// It has no lock, since the vendors let only one thread use a graph at a time.
struct ShadowGraph {
  struct Shadowed {
    GraphNode Service;
    /// Whether the service node has taken the place of the program's.
    bool Replaces;
  };

  /// Makes the copy, unless the graph needs no further node.
  static ShadowGraph of(Graph Theirs);

  /// The node that stands for one of the program's.
  GraphNode nodeInClone(GraphNode Theirs) const;
  /// These say what one of those nodes does from now on.
  void setKernel(GraphNode Node, const GPU(KernelNodeParams) & K);
  void setCopy(GPU(GraphExec_t) Exec, GraphNode Node, const Slices &What);
  void setChild(GraphNode Node, GraphWork New);

  /// The copy, or null if the program's own graph is used.
  std::shared_ptr<std::remove_pointer_t<Graph>> Own;
  /// By the copy's nodes.
  std::map<GraphNode, Shadowed> Copies;
  GraphWork Work;
  /// Whether taint follows every node.
  bool IsComplete = true;

private:
  template <typename Step> void setStep(GraphNode Node, Step New);
  PlannedTransfer plan(const Slices &What, bool MayDeliver);
  void shadow(Graph G, GraphNode Node);
  bool visit(Graph G, bool Changes);

  /// From the program's nodes to the copy's.
  std::map<GraphNode, GraphNode> Nodes;
  /// The index in Work.Steps of each of the copy's nodes.
  std::map<GraphNode, size_t> Steps;
  /// The first step of each child graph, and the one after its last.
  std::map<GraphNode, std::pair<size_t, size_t>> Children;
};

} // namespace gputaint::api

#endif
