//===- Flows.h - Which secrets may have gone where --------------*- C++ -*-===//
//
// A graph of sources, buffers, kernels and sinks. It knows nothing of bytes or
// of time, so it can show a way that no secret took, but misses none that one
// did.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_FLOWS_H
#define GPUTAINT_RUNTIME_HOST_FLOWS_H

#include "runtime/host/Sources.h"

#include <unordered_map>

namespace gputaint {

/// One step of a route, such as "stored by f() at a.cu:3 into allocation 1".
struct Step {
  std::string Text;
  Frame Where;
};

struct Route {
  std::string Source;
  std::vector<Step> Steps;
};

class Flows {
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

  explicit Flows(StackDepot &Stacks) : Stacks(Stacks) {}

  NodeId add(Node New);
  /// The same name and place give the same node.
  NodeId source(const std::string &Name, const char *Verb,
                StackDepot::Id Where);
  /// Launches of one kernel that read the same things share a node.
  NodeId kernel(const std::string &Name, const std::set<NodeId> &Inputs);
  void connect(NodeId From, NodeId To, Edge How);
  /// A buffer has gone. Its node stays if a secret may have passed through it.
  void release(NodeId Buffer);

  bool contains(NodeId Id) const { return Nodes.contains(Id); }
  /// Whether anything leads to the node.
  bool isReached(NodeId Id) const;
  SourceSet sourcesOf(NodeId Id) const;
  std::set<std::string> namesOf(const SourceSet &Sources) const;
  /// The shortest from each source, up to a limit.
  std::vector<Route> routesTo(NodeId Id) const;

  /// The nodes that a source can reach.
  std::map<NodeId, const Node *> reachable() const;
  std::string describe(NodeId Id) const;

  const SourceSet &allSources() const { return AllSources; }
  /// Set once a flow has been lost. Every source may then have gone anywhere.
  bool Incomplete = false;

private:
  /// For each node that leads to \p Id, the next on a shortest way there.
  std::map<NodeId, NodeId> search(NodeId Id) const;
  Route follow(NodeId From, const std::map<NodeId, NodeId> &Next) const;

  StackDepot &Stacks;
  std::unordered_map<NodeId, Node> Nodes;
  NodeId NextId = 1;
  size_t Edges = 0;
  SourceSet AllSources;
  std::map<std::pair<std::string, StackDepot::Id>, NodeId> SourceIds;
  std::map<std::pair<std::string, std::set<NodeId>>, NodeId> KernelIds;
};

} // namespace gputaint

#endif
