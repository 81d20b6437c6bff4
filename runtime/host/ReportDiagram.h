//===- ReportDiagram.h - Which secrets may have gone where ------*- C++ -*-===//
//
// A graph of sources, buffers, kernels and sinks, for the picture in a report.
// It knows nothing of bytes or of time. Routes come from ProvenanceMap.h.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_REPORTDIAGRAM_H
#define GPUTAINT_RUNTIME_HOST_REPORTDIAGRAM_H

#include "runtime/host/Sources.h"

#include <unordered_map>

namespace gputaint {

class ReportDiagram {
public:
  struct Edge {
    /// A kernel reads a buffer; the others put something in one.
    enum KindTy : uint8_t { Marked, Copied, Read, Stored } Kind;
    StackDepot::Id Where = StackDepot::None;
  };
  struct Node {
    enum KindTy : uint8_t { Source, Buffer, Kernel, Sink } Kind;
    std::string Name;
    /// Where a source was marked or declared, or a buffer was allocated.
    StackDepot::Id Where = StackDepot::None;
    /// How a source became one: "marked", for example.
    const char *Verb = "";
    std::map<NodeId, Edge> From{};
  };

  explicit ReportDiagram(StackDepot &Stacks) : Stacks(Stacks) {}

  NodeId add(Node New);
  /// The same name and place give the same node.
  NodeId source(const std::string &Name, const char *Verb,
                StackDepot::Id Where);
  /// The parts of \p Pool that have one name, and are taken at one place, share
  /// a node. Once there are too many such nodes, a part gets its pool's.
  NodeId part(const std::string &Name, StackDepot::Id Where, NodeId Pool);
  /// Launches of one kernel that read the same things share a node.
  NodeId kernel(const std::string &Name, const std::vector<NodeId> &Inputs);
  void connect(NodeId From, NodeId To, Edge How);
  /// A buffer has gone. Its node stays if a secret may have passed through it.
  void release(NodeId Buffer);

  const Node &node(NodeId Id) const { return Nodes.at(Id); }
  /// Whether anything leads to the node.
  bool isReached(NodeId Id) const;

  /// The nodes that a source can reach.
  std::map<NodeId, const Node *> reachable() const;
  std::string describeSource(NodeId Id) const;

  bool hasSources() const { return !SourceIds.empty(); }
  /// Set once the graph has had no room for an edge.
  bool Incomplete = false;

private:
  StackDepot &Stacks;
  std::unordered_map<NodeId, Node> Nodes;
  NodeId NextId = 1;
  size_t Edges = 0;
  std::map<std::pair<std::string, StackDepot::Id>, NodeId> SourceIds;
  std::map<std::tuple<NodeId, StackDepot::Id, std::string>, NodeId> PartIds;
  /// By the kernel's name, and then by its inputs.
  std::unordered_map<std::string, std::map<std::vector<NodeId>, NodeId>>
      KernelIds;
};

} // namespace gputaint

#endif
