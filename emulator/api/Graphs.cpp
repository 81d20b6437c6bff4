//===- Graphs.cpp - Graphs, and their capture -----------------------------===//
//
// A launch puts the nodes in its stream, one after another.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include <list>

namespace gputaint::emu {

/// An executable graph is one too.
struct Graph {
  struct Node {
    Graph *Owner;
    Work Does;
    std::vector<Node *> After;
    /// The node that this is a copy of.
    const Node *Origin = nullptr;
  };

  std::list<Node> Nodes;
};

namespace {

using Node = Graph::Node;
using NodeHandle = GPU(GraphNode_t);
using Subgraph = std::shared_ptr<Graph>;

template <typename Handle> Graph &graphOf(Handle G) {
  return *reinterpret_cast<Graph *>(G);
}
Node &nodeOf(NodeHandle N) { return *reinterpret_cast<Node *>(N); }
NodeHandle handleOf(Node &N) { return reinterpret_cast<NodeHandle>(&N); }

/// Where a stream, or an event, is in a capture.
struct Position {
  Graph *In = nullptr;
  std::vector<Node *> Last;
};

struct Captures {
  std::mutex Mutex;
  std::map<Queue::StreamId, Position> Streams;
  std::map<GPU(Event_t), Position> Events;
};

Captures &captures() {
  static auto *const All = new Captures;
  return *All;
}

std::unique_ptr<Graph> clone(const Graph &From) {
  auto New = std::make_unique<Graph>(From);
  std::map<const Node *, Node *> Copies;
  for (auto [Old, Copy] : llvm::zip(From.Nodes, New->Nodes)) {
    Copies[Copy.Origin = &Old] = &Copy;
    Copy.Owner = New.get();
    if (auto *Child = std::get_if<Subgraph>(&Copy.Does))
      *Child = clone(**Child);
  }
  for (Node &Copy : New->Nodes)
    for (Node *&Earlier : Copy.After)
      Earlier = Copies[Earlier];
  return New;
}

Node *findCopy(Graph &In, NodeHandle Original) {
  auto Found = llvm::find_if(
      In.Nodes, [&](const Node &N) { return N.Origin == &nodeOf(Original); });
  return Found == In.Nodes.end() ? nullptr : &*Found;
}

/// Each node after those that it depends on. Short if there is a cycle.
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

void **pointersOf(KernelCall &Call) {
  Call.Pointers.clear();
  for (std::vector<char> &Bytes : Call.Arguments)
    Call.Pointers.push_back(Bytes.data());
  return Call.Pointers.data();
}

Status run(Graph &G, GPU(Stream_t) Stream);

Status run(Work &Does, GPU(Stream_t) Stream) {
  if (auto *K = std::get_if<KernelCall>(&Does)) {
    return GPU(LaunchKernel)(K->Shape.func, K->Shape.gridDim, K->Shape.blockDim,
                             pointersOf(*K), K->Shape.sharedMemBytes, Stream);
  }
  if (auto *Copy = std::get_if<GPU(Memcpy3DParms)>(&Does))
    return GPU(Memcpy3DAsync)(Copy, Stream);
  if (auto *Host = std::get_if<GPU(HostNodeParams)>(&Does))
    return GPU(LaunchHostFunc)(Stream, Host->fn, Host->userData);
  if (auto *Child = std::get_if<Subgraph>(&Does))
    return run(**Child, Stream);
  Status Error = Success;
  if (auto *Fill = std::get_if<GPU(MemsetParams)>(&Does))
    for (size_t Row = 0; Row < Fill->height && Error == Success; ++Row)
      Error = fillWords(static_cast<char *>(Fill->dst) + (Row * Fill->pitch),
                        Fill->value, Fill->elementSize, Fill->width, Stream);
  return Error;
}

Status run(Graph &G, GPU(Stream_t) Stream) {
  for (Node *N : inOrder(G))
    if (Status Error = run(N->Does, Stream))
      return Error;
  return Success;
}

Status add(NodeHandle *Out, GPU(Graph_t) To, const NodeHandle *After,
           size_t Count, Work Does) {
  if (!Out || !To)
    return record(GPU(ErrorInvalidValue));
  Node &New =
      graphOf(To).Nodes.emplace_back(Node{&graphOf(To), std::move(Does), {}});
  for (NodeHandle Earlier : llvm::ArrayRef(After, Count))
    New.After.push_back(&nodeOf(Earlier));
  return answer(Out, handleOf(New));
}

Status change(GPU(GraphExec_t) Exec, NodeHandle Original, Work Does) {
  Node *N = findCopy(graphOf(Exec), Original);
  if (!N || N->Does.index() != Does.index())
    return record(GPU(ErrorInvalidValue));
  N->Does = std::move(Does);
  return accept();
}

template <typename T> Status read(NodeHandle N, T *Out) {
  T *Found = std::get_if<T>(&nodeOf(N).Does);
  return Found ? answer(Out, *Found) : record(GPU(ErrorInvalidValue));
}

/// The nodes of \p G that pass \p Test.
Status select(Graph &G, NodeHandle *Out, size_t *Count,
              llvm::function_ref<bool(Node &)> Test) {
  size_t Found = 0;
  for (Node &N : G.Nodes)
    if (Test(N) && (!Out || Found < *Count)) {
      if (Out)
        Out[Found] = handleOf(N);
      ++Found;
    }
  return answer(Count, Found);
}

GPU(Memcpy3DParms)
linearCopy(void *To, const void *From, size_t Size, GPU(MemcpyKind) Kind) {
  GPU(Memcpy3DParms) Copy{};
  Copy.dstPtr = {To, Size, Size, 1};
  Copy.srcPtr = {const_cast<void *>(From), Size, Size, 1};
  Copy.extent = {Size, 1, 1};
  Copy.kind = Kind;
  return Copy;
}

} // namespace

bool isCapturing(Queue::StreamId Stream) {
  std::scoped_lock Lock(captures().Mutex);
  return captures().Streams.contains(Stream);
}

bool capture(Queue::StreamId Stream, llvm::function_ref<Work()> Make) {
  if (!isCapturing(Stream))
    return false;
  Work Does = Make();
  std::scoped_lock Lock(captures().Mutex);
  Position &At = captures().Streams[Stream];
  At.Last = {&At.In->Nodes.emplace_back(Node{At.In, std::move(Does), At.Last})};
  return true;
}

bool captureRecord(Queue::StreamId Stream, GPU(Event_t) Event) {
  std::scoped_lock Lock(captures().Mutex);
  auto Found = captures().Streams.find(Stream);
  captures().Events.erase(Event);
  return Found != captures().Streams.end() &&
         captures().Events.emplace(Event, Found->second).second;
}

bool captureWait(Queue::StreamId Stream, GPU(Event_t) Event) {
  std::scoped_lock Lock(captures().Mutex);
  auto Found = captures().Events.find(Event);
  if (Found == captures().Events.end())
    return false;
  Position &At = captures().Streams[Stream];
  At.In = Found->second.In;
  llvm::append_range(At.Last, Found->second.Last);
  return true;
}

Status instantiate(GPU(GraphExec_t) * Out, GPU(Graph_t) From) {
  if (!Out || !From ||
      inOrder(graphOf(From)).size() != graphOf(From).Nodes.size())
    return record(GPU(ErrorInvalidValue));
  return answer(
      Out, reinterpret_cast<GPU(GraphExec_t)>(clone(graphOf(From)).release()));
}

bool update(GPU(GraphExec_t) Exec, GPU(Graph_t) From) {
  std::unique_ptr<Graph> New = clone(graphOf(From));
  if (!llvm::equal(New->Nodes, graphOf(Exec).Nodes,
                   [](const Node &A, const Node &B) {
                     return A.Does.index() == B.Does.index() &&
                            A.After.size() == B.After.size();
                   }))
    return false;
  for (auto [Old, Fresh] : llvm::zip(graphOf(Exec).Nodes, New->Nodes))
    Old.Does = std::move(Fresh.Does);
  return true;
}

} // namespace gputaint::emu

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(GraphCreate)(GPU(Graph_t) * Out,
                                        unsigned /*Flags*/) {
  return Out ? answer(Out, reinterpret_cast<GPU(Graph_t)>(new Graph))
             : record(GPU(ErrorInvalidValue));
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
  return accept();
}
EMULATOR_EXPORT Status GPU(GraphExecDestroy)(GPU(GraphExec_t) Exec) {
  return GPU(GraphDestroy)(reinterpret_cast<GPU(Graph_t)>(Exec));
}
EMULATOR_EXPORT Status GPU(GraphLaunch)(GPU(GraphExec_t) Exec,
                                        GPU(Stream_t) Stream) {
  return Exec ? run(graphOf(Exec), Stream) : record(GPU(ErrorInvalidValue));
}

EMULATOR_EXPORT Status
GPU(StreamBeginCapture)(GPU(Stream_t) Stream, GPU(StreamCaptureMode) /*Mode*/) {
  return call(Stream, [](Device &, Queue::StreamId Id) {
    if (Id == Queue::LegacyStream || isCapturing(Id))
      return GPU(ErrorStreamCaptureUnsupported);
    std::scoped_lock Lock(captures().Mutex);
    captures().Streams[Id].In = new Graph;
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamEndCapture)(GPU(Stream_t) Stream,
                                             GPU(Graph_t) * Out) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    if (!isCapturing(Id))
      return GPU(ErrorIllegalState);
    std::scoped_lock Lock(captures().Mutex);
    Graph *Done = captures().Streams[Id].In;
    auto IsPart = [&](const auto &Entry) { return Entry.second.In == Done; };
    std::erase_if(captures().Streams, IsPart);
    std::erase_if(captures().Events, IsPart);
    return give(Out, reinterpret_cast<GPU(Graph_t)>(Done));
  });
}

#define ADD_NODE(Name, ...)                                                    \
  EMULATOR_EXPORT Status GPU(GraphAdd##Name)(                                  \
      NodeHandle * Out, GPU(Graph_t) To, const NodeHandle *After,              \
      size_t Count __VA_OPT__(, ) __VA_ARGS__)

ADD_NODE(EmptyNode) { return add(Out, To, After, Count, {}); }
ADD_NODE(MemcpyNode, const GPU(Memcpy3DParms) * Copy) {
  return add(Out, To, After, Count, *Copy);
}
ADD_NODE(MemsetNode, const GPU(MemsetParams) * Fill) {
  return add(Out, To, After, Count, *Fill);
}
ADD_NODE(HostNode, const GPU(HostNodeParams) * Host) {
  return add(Out, To, After, Count, *Host);
}
ADD_NODE(ChildGraphNode, GPU(Graph_t) Child) {
  return add(Out, To, After, Count, Subgraph(clone(graphOf(Child))));
}
ADD_NODE(MemcpyNode1D, void *Target, const void *Source, size_t Size,
         GPU(MemcpyKind) Kind) {
  return add(Out, To, After, Count, linearCopy(Target, Source, Size, Kind));
}
ADD_NODE(KernelNode, const GPU(KernelNodeParams) * Shape) {
  KernelCall Call;
  Status Error = describeCall(*Shape, Call);
  return Error ? Error : add(Out, To, After, Count, Call);
}

EMULATOR_EXPORT Status GPU(GraphExecKernelNodeSetParams)(
    GPU(GraphExec_t) Exec, NodeHandle N, const GPU(KernelNodeParams) * Shape) {
  KernelCall Call;
  Status Error = describeCall(*Shape, Call);
  return Error ? Error : change(Exec, N, Call);
}
EMULATOR_EXPORT Status GPU(GraphExecMemsetNodeSetParams)(
    GPU(GraphExec_t) Exec, NodeHandle N, const GPU(MemsetParams) * Fill) {
  return change(Exec, N, *Fill);
}
EMULATOR_EXPORT Status GPU(GraphExecMemcpyNodeSetParams1D)(
    GPU(GraphExec_t) Exec, NodeHandle N, void *To, const void *From,
    size_t Size, GPU(MemcpyKind) Kind) {
  return change(Exec, N, linearCopy(To, From, Size, Kind));
}

EMULATOR_EXPORT Status GPU(GraphAddDependencies)(GPU(Graph_t) /*G*/,
                                                 const NodeHandle *From,
                                                 const NodeHandle *To,
                                                 GPU_EDGE_DATA(const)
                                                     size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    nodeOf(To[I]).After.push_back(&nodeOf(From[I]));
  return accept();
}

EMULATOR_EXPORT Status GPU(GraphDestroyNode)(NodeHandle N) {
  std::list<Node> &All = nodeOf(N).Owner->Nodes;
  for (Node &Other : All)
    std::erase(Other.After, &nodeOf(N));
  All.remove_if([&](Node &Each) { return handleOf(Each) == N; });
  return accept();
}

EMULATOR_EXPORT Status GPU(GraphGetNodes)(GPU(Graph_t) G, NodeHandle *Out,
                                          size_t *Count) {
  return select(graphOf(G), Out, Count, [](Node &) { return true; });
}
EMULATOR_EXPORT Status GPU(GraphNodeGetDependencies)(NodeHandle N,
                                                     NodeHandle *Out,
                                                     GPU_EDGE_DATA()
                                                         size_t *Count) {
  return select(*nodeOf(N).Owner, Out, Count, [&](Node &Other) {
    return llvm::is_contained(nodeOf(N).After, &Other);
  });
}
EMULATOR_EXPORT Status GPU(GraphNodeGetDependentNodes)(NodeHandle N,
                                                       NodeHandle *Out,
                                                       GPU_EDGE_DATA()
                                                           size_t *Count) {
  return select(*nodeOf(N).Owner, Out, Count, [&](Node &Other) {
    return llvm::is_contained(Other.After, &nodeOf(N));
  });
}
EMULATOR_EXPORT Status GPU(GraphNodeFindInClone)(NodeHandle *Out,
                                                 NodeHandle Original,
                                                 GPU(Graph_t) Clone) {
  Node *Found = findCopy(graphOf(Clone), Original);
  return Found ? answer(Out, handleOf(*Found)) : record(GPU(ErrorInvalidValue));
}

EMULATOR_EXPORT Status GPU(GraphNodeGetType)(NodeHandle N,
                                             GPU(GraphNodeType) * Out) {
  // In the order of Work.
  constexpr GPU(GraphNodeType)
      Types[] = {GPU(GraphNodeTypeEmpty),  GPU(GraphNodeTypeKernel),
                 GPU(GraphNodeTypeMemcpy), GPU(GraphNodeTypeMemset),
                 GPU(GraphNodeTypeHost),   GPU(GraphNodeTypeGraph)};
  return answer(Out, Types[nodeOf(N).Does.index()]);
}
EMULATOR_EXPORT Status GPU(GraphMemcpyNodeGetParams)(NodeHandle N,
                                                     GPU(Memcpy3DParms) * Out) {
  return read(N, Out);
}
EMULATOR_EXPORT Status GPU(GraphMemsetNodeGetParams)(NodeHandle N,
                                                     GPU(MemsetParams) * Out) {
  return read(N, Out);
}
EMULATOR_EXPORT Status GPU(GraphKernelNodeGetParams)(NodeHandle N,
                                                     GPU(KernelNodeParams) *
                                                         Out) {
  auto *Call = std::get_if<KernelCall>(&nodeOf(N).Does);
  if (!Call)
    return record(GPU(ErrorInvalidValue));
  Call->Shape.kernelParams = pointersOf(*Call);
  return answer(Out, Call->Shape);
}
EMULATOR_EXPORT Status GPU(GraphChildGraphNodeGetGraph)(NodeHandle N,
                                                        GPU(Graph_t) * Out) {
  Subgraph Child;
  Status Error = read(N, &Child);
  return Error ? Error
               : answer(Out, reinterpret_cast<GPU(Graph_t)>(Child.get()));
}
