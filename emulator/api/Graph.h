//===- Graph.h - Graphs and their nodes -------------------------*- C++ -*-===//
//
// A graph is a list of nodes, each with an action and the nodes that it depends
// on. The program's handles are the addresses of these records. Instantiating a
// graph clones it, and launching the clone replays its nodes as ordinary calls.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_API_GRAPH_H
#define GPUTAINT_EMULATOR_API_GRAPH_H

#include "emulator/api/Call.h"

#include <functional>
#include <list>
#include <variant>

namespace gputaint::emu {

/// The action of a kernel node, with its own copy of the arguments.
struct KernelCall {
  /// Returns a pointer to each argument, which is the form that a launch takes.
  void **pointers();

  GPU(KernelNodeParams) Shape;
  std::vector<std::vector<char>> Arguments;
  std::vector<void *> Pointers{};
  bool Cooperative = false;
  /// The grid's identifier, for a vendor whose replays all share one. It is 0
  /// until the first launch.
  uint32_t GridId = 0;
};

struct CopyCall {
  static CopyCall linear(void *To, const void *From, size_t Size,
                         GPU(MemcpyKind) Kind);

  GPU(Memcpy3DParms) Shape;
  /// Whether the program gave two addresses and a size, and not a shape.
  bool IsLinear = false;
};

/// A call of an emulated library, whose work runs on the host.
struct LibraryCall {
  std::function<void()> Run;
};

struct Graph;
using Subgraph = std::shared_ptr<Graph>;
/// What a node does. An empty node holds std::monostate.
using NodeAction =
    std::variant<std::monostate, KernelCall, CopyCall, GPU(MemsetParams),
                 GPU(HostNodeParams), Subgraph, LibraryCall>;

/// A graph that the program builds, or an executable one.
struct Graph {
  struct Node {
    Graph *Owner;
    NodeAction Action;
    std::vector<Node *> After;
    /// In a clone, the node from which this one was copied. The program names
    /// the nodes of an executable graph by their originals.
    const Node *Origin = nullptr;
  };

  std::unique_ptr<Graph> clone() const;

  std::list<Node> Nodes;
};

using NodeHandle = GPU(GraphNode_t);

template <typename Handle> Graph &graphOf(Handle G) {
  return *reinterpret_cast<Graph *>(G);
}
inline Graph::Node &nodeOf(NodeHandle N) {
  return *reinterpret_cast<Graph::Node *>(N);
}
inline NodeHandle handleOf(Graph::Node &N) {
  return reinterpret_cast<NodeHandle>(&N);
}

Status instantiate(GPU(GraphExec_t) * Out, GPU(Graph_t) From);
/// Gives the nodes of \p Exec the actions of those of \p From. Returns false,
/// and changes nothing, if the two graphs differ in shape.
bool update(GPU(GraphExec_t) Exec, GPU(Graph_t) From);

/// Puts \p Call into \p Stream or, during a capture, adds it as a node.
Status submit(const LibraryCall &Call, GPU(Stream_t) Stream);

/// Sets \p Out to the launch that \p Shape describes, and copies its arguments.
Status describeCall(const GPU(KernelNodeParams) & Shape, KernelCall &Out);
/// Does the fill \p Shape in \p Stream, as an asynchronous call if \p Async is
/// set.
Status fill(const GPU(MemsetParams) & Shape, GPU(Stream_t) Stream, bool Async);

} // namespace gputaint::emu

#endif
