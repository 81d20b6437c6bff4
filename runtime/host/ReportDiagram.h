//===- ReportDiagram.h - Which secrets may have gone where ------*- C++ -*-===//
//
// The graph of sources, buffers, kernels and sinks that a report draws, and
// that the JSON has under `flows`. An edge means that a secret may have passed
// that way. The diagram knows nothing of bytes or of time; routes come from
// ProvenanceMap.h.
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
    /// A Read edge leads out of a buffer. The other kinds lead into one.
    enum KindTy : uint8_t { Marked, Copied, Read, Stored } Kind;
    StackDepot::Id Where = StackDepot::None;
  };
  struct Node {
    /// A Sink is a finding, and a Send is a call that passes a secret to
    /// another rank.
    enum KindTy : uint8_t { Source, Buffer, Kernel, Sink, Send } Kind;
    std::string Name;
    /// Where a source was marked or declared, or a buffer was allocated.
    StackDepot::Id Where = StackDepot::None;
    /// For a source, how its secret came in: "marked", for example.
    std::string Verb{};
    /// The edges that lead here, by the node that each comes from.
    std::map<NodeId, Edge> From{};
  };

  explicit ReportDiagram(StackDepot &Stacks) : Stacks(Stacks) {}

  /// Adds a node that is distinct from all others, and returns its id.
  NodeId add(Node New);
  /// Returns the source for the secret \p Name that comes in at \p Where, and
  /// adds it if it is new.
  NodeId source(const std::string &Name, const char *Verb,
                StackDepot::Id Where);
  /// Returns the node for a buffer that \p Pool hands out. Buffers that have
  /// the same name and are taken at the same place share a node. Once there are
  /// too many such nodes, this returns the pool's own.
  NodeId part(const std::string &Name, StackDepot::Id Where, NodeId Pool);
  /// Returns the node for a launch, which it shares with the kernel's other
  /// launches that have the same inputs. Returns 0 if the graph is full.
  NodeId kernel(const std::string &Name, const std::vector<NodeId> &Inputs);
  /// Adds an edge, unless it exists, either node is gone or the graph is full.
  void connect(NodeId From, NodeId To, Edge How);
  /// Removes the node of a buffer that has been freed, unless a secret may have
  /// passed through it.
  void release(NodeId Buffer);

  const Node &node(NodeId Id) const { return Nodes.at(Id); }
  /// Whether the node is a source, or has an edge that leads to it.
  bool isReached(NodeId Id) const;

  /// Returns the sources, and all nodes that a path from a source leads to.
  std::map<NodeId, const Node *> reachable() const;
  /// Returns the first step of a route, such as `"key", marked at a.cu:3`.
  std::string describeSource(NodeId Id) const;

  /// Whether an edge has been left out because the graph was full.
  bool Incomplete = false;

private:
  StackDepot &Stacks;
  std::unordered_map<NodeId, Node> Nodes;
  NodeId NextId = 1;
  size_t Edges = 0;
  std::map<std::pair<std::string, StackDepot::Id>, NodeId> SourceIds;
  std::map<std::tuple<NodeId, StackDepot::Id, std::string>, NodeId> PartIds;
  /// The nodes of launches, by the kernel's name and then by its inputs.
  std::unordered_map<std::string, std::map<std::vector<NodeId>, NodeId>>
      KernelIds;
};

} // namespace gputaint

#endif
