//===- Graph.h - Graphs and their nodes -------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_API_GRAPH_H
#define GPUTAINT_EMULATOR_API_GRAPH_H

#include "emulator/api/Call.h"

#include <functional>
#include <list>
#include <variant>

namespace gputaint::emu {

struct KernelCall {
  /// Returns the arguments in the form that a launch takes.
  void **pointers();

  GPU(KernelNodeParams) Shape;
  std::vector<std::vector<char>> Arguments;
  std::vector<void *> Pointers{};
  bool Cooperative = false;
  /// This is 0 until the node has been launched.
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
using NodeAction =
    std::variant<std::monostate, KernelCall, CopyCall, GPU(MemsetParams),
                 GPU(HostNodeParams), Subgraph, LibraryCall>;

/// An executable graph is one too.
struct Graph {
  struct Node {
    Graph *Owner;
    NodeAction Action;
    std::vector<Node *> After;
    /// The node that this is a copy of.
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
/// Returns false if the two differ in shape.
bool update(GPU(GraphExec_t) Exec, GPU(Graph_t) From);

/// Puts the call into a stream, or into its capture.
Status submit(const LibraryCall &Call, GPU(Stream_t) Stream);

/// Describes a launch, with a copy of its arguments.
Status describeCall(const GPU(KernelNodeParams) & Shape, KernelCall &Out);
/// Fills rows of words. Unless \p Async is set, it is a synchronous call.
Status fill(const GPU(MemsetParams) & Shape, GPU(Stream_t) Stream, bool Async);

} // namespace gputaint::emu

#endif
