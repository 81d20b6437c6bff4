//===- Graphs.cpp - Whole graphs, and their launch ------------------------===//
//
// Launching a graph puts its nodes into the stream one after another, in an
// order that respects their dependencies. Independent nodes therefore never run
// side by side.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

namespace gputaint::emu {

namespace {

using Node = Graph::Node;

/// Returns the nodes of \p G, each after those that it depends on. If there is
/// a cycle, its nodes and those that depend on it are missing from the result.
std::vector<Node *> inOrder(Graph &G) {
  std::vector<Node *> Order;
  std::set<Node *> Done;
  for (size_t Before = 1; std::exchange(Before, Order.size()) != Order.size();)
    for (Node &N : G.Nodes)
      if (llvm::all_of(N.After,
                       [&](Node *Earlier) { return Done.contains(Earlier); }) &&
          Done.insert(&N).second)
        Order.push_back(&N);
  return Order;
}

Status run(Graph &G, GPU(Stream_t) Stream);

Status run(NodeAction &Action, GPU(Stream_t) Stream) {
  if (auto *K = std::get_if<KernelCall>(&Action))
    return launch(K->Shape.func, K->Shape.gridDim, K->Shape.blockDim,
                  K->pointers(), K->Shape.sharedMemBytes, Stream,
                  K->Cooperative, ReplaysKeepGridId ? &K->GridId : nullptr);
  if (auto *Copy = std::get_if<CopyCall>(&Action))
    return copyVolume(Copy->Shape, Stream, true, false);
  if (auto *Fill = std::get_if<GPU(MemsetParams)>(&Action))
    return fill(*Fill, Stream, true);
  if (auto *Host = std::get_if<GPU(HostNodeParams)>(&Action))
    return GPU(LaunchHostFunc)(Stream, Host->fn, Host->userData);
  if (auto *Child = std::get_if<Subgraph>(&Action))
    return run(**Child, Stream);
  if (auto *Library = std::get_if<LibraryCall>(&Action))
    return submit(*Library, Stream);
  return Success;
}

Status run(Graph &G, GPU(Stream_t) Stream) {
  for (Node *N : inOrder(G))
    if (Status Error = run(N->Action, Stream))
      return Error;
  return Success;
}

} // namespace

void **KernelCall::pointers() {
  Pointers.clear();
  for (std::vector<char> &Bytes : Arguments)
    Pointers.push_back(Bytes.data());
  return Pointers.data();
}

CopyCall CopyCall::linear(void *To, const void *From, size_t Size,
                          GPU(MemcpyKind) Kind) {
  GPU(Memcpy3DParms) Copy{};
  Copy.dstPtr = {To, Size, Size, 1};
  Copy.srcPtr = {const_cast<void *>(From), Size, Size, 1};
  Copy.extent = {Size, 1, 1};
  Copy.kind = Kind;
  return {Copy, true};
}

std::unique_ptr<Graph> Graph::clone() const {
  auto New = std::make_unique<Graph>(*this);
  std::map<const Node *, Node *> Copies;
  for (auto [Old, Copy] : llvm::zip(Nodes, New->Nodes)) {
    Copies[Copy.Origin = &Old] = &Copy;
    Copy.Owner = New.get();
    if (auto *Child = std::get_if<Subgraph>(&Copy.Action))
      *Child = (*Child)->clone();
  }
  for (Node &Copy : New->Nodes)
    for (Node *&Earlier : Copy.After)
      Earlier = Copies[Earlier];
  return New;
}

Status submit(const LibraryCall &Call, GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    if (!capture(In, [&] { return Call; }))
      D.submit(In, Call.Run);
    return Success;
  });
}

Status instantiate(GPU(GraphExec_t) * Out, GPU(Graph_t) From) {
  if (!Out || !From ||
      inOrder(graphOf(From)).size() != graphOf(From).Nodes.size())
    return recordError(GPU(ErrorInvalidValue));
  return succeedWith(
      Out, newHandle<GPU(GraphExec_t)>(graphOf(From).clone().release()));
}

bool update(GPU(GraphExec_t) Exec, GPU(Graph_t) From) {
  std::unique_ptr<Graph> New = graphOf(From).clone();
  if (!llvm::equal(New->Nodes, graphOf(Exec).Nodes,
                   [](const Node &A, const Node &B) {
                     return A.Action.index() == B.Action.index() &&
                            A.After.size() == B.After.size();
                   }))
    return false;
  for (auto [Old, Fresh] : llvm::zip(graphOf(Exec).Nodes, New->Nodes))
    Old.Action = std::move(Fresh.Action);
  return true;
}

} // namespace gputaint::emu

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(GraphCreate)(GPU(Graph_t) * Out,
                                        unsigned /*Flags*/) {
  return Out ? succeedWith(Out, newHandle<GPU(Graph_t)>(new Graph))
             : recordError(GPU(ErrorInvalidValue));
}
EMULATOR_EXPORT Status GPU(GraphClone)(GPU(Graph_t) * Out, GPU(Graph_t) From) {
  return instantiate(reinterpret_cast<GPU(GraphExec_t) *>(Out), From);
}
EMULATOR_EXPORT Status GPU(GraphInstantiateWithFlags)(
    GPU(GraphExec_t) * Out, GPU(Graph_t) From, unsigned long long /*Flags*/) {
  return instantiate(Out, From);
}
EMULATOR_EXPORT Status GPU(GraphDestroy)(GPU(Graph_t) G) {
  delete reinterpret_cast<Graph *>(G);
  return succeed();
}
EMULATOR_EXPORT Status GPU(GraphExecDestroy)(GPU(GraphExec_t) Exec) {
  return GPU(GraphDestroy)(reinterpret_cast<GPU(Graph_t)>(Exec));
}
EMULATOR_EXPORT Status GPU(GraphLaunch)(GPU(GraphExec_t) Exec,
                                        GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &, const StreamSet::Stream &) {
    return Exec ? run(graphOf(Exec), Stream) : GPU(ErrorInvalidValue);
  });
}
