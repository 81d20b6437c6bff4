//===- Graphs.cpp - Taint follows graphs ----------------------------------===//
//
// What is instantiated is a copy of the program's graph, in which the runtime's
// kernel follows each copy and fill. The program never sees those nodes, and
// captured graphs need nothing of their own.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Calls.h"
#include <algorithm>

using namespace gputaint::api;
using gputaint::PlannedTransfer;
using gputaint::Tracker;
using gputaint::Transfer;

namespace {

using Graph = GPU(Graph_t);
using GraphNode = GPU(GraphNode_t);
using GraphExec = GPU(GraphExec_t);

/// The runtime's part in one executable graph.
struct Instance {
  struct Shadowed {
    GraphNode Service;
    PlannedTransfer Plan;
    /// The service node has taken the place of the program's.
    bool Replaces;
  };

  /// The copy, or null if the program's own graph is used.
  std::shared_ptr<std::remove_pointer_t<Graph>> Own;
  /// From the program's nodes to the copy's.
  std::map<GraphNode, GraphNode> Nodes;
  /// These are by the copy's nodes.
  std::map<GraphNode, const void *> Kernels;
  std::map<GraphNode, Shadowed> Copies;
  /// The uploads from pageable memory of a graph that it was updated from.
  std::vector<Transfer> Updated;
  bool IsComplete = true;
};

struct Table {
  std::recursive_mutex Mutex;
  std::map<GraphExec, Instance> Instances;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

template <typename Fn> void withInstance(GraphExec Exec, Fn Visit) {
  std::scoped_lock Lock(table().Mutex);
  if (auto Found = table().Instances.find(Exec);
      Found != table().Instances.end())
    Visit(Found->second);
}

/// For the functions that say how many nodes there are, and then which.
template <typename Fn> std::vector<GraphNode> list(Fn Get) {
  size_t Count = 0;
  std::vector<GraphNode> Nodes(Get(nullptr, &Count) == Success ? Count : 0);
  if (!Nodes.empty() && Get(Nodes.data(), &Count) != Success)
    Nodes.clear();
  return Nodes;
}

std::vector<GraphNode> nodesOf(Graph G) {
  return list([&](GraphNode *Out, size_t *Count) {
    return REAL(GraphGetNodes)(G, Out, Count);
  });
}

GPU(GraphNodeType) typeOf(GraphNode Node) {
  GPU(GraphNodeType) Type = GPU(GraphNodeTypeCount);
  (void)REAL(GraphNodeGetType)(Node, &Type);
  return Type;
}

Transfers filledBy(const GPU(MemsetParams) * Fill) {
  return std::vector{Transfer{Fill->dst, nullptr,
                              Fill->width * Fill->elementSize, Fill->height,
                              Fill->pitch}};
}

Transfers transfersOf(GraphNode Node) {
  GPU(Memcpy3DParms) Copy{};
  GPU(MemsetParams) Fill{};
  if (typeOf(Node) == GPU(GraphNodeTypeMemset))
    return REAL(GraphMemsetNodeGetParams)(Node, &Fill) == Success
               ? filledBy(&Fill)
               : std::nullopt;
  // ROCm leaves these empty for a linear copy.
  return REAL(GraphMemcpyNodeGetParams)(Node, &Copy) == Success &&
                 Copy.dstPtr.ptr
             ? slicesOf(&Copy)
             : std::nullopt;
}

PlannedTransfer plan(Instance &I, const Transfers &Slices, bool MayDeliver) {
  std::optional Plan = Slices && Slices->size() == 1
                           ? Tracker::get().plan(Slices->front(), MayDeliver)
                           : std::nullopt;
  I.IsComplete &= Plan.has_value();
  return Plan.value_or(PlannedTransfer());
}

template <typename Fn> bool withService(gputaint::abi::Request Work, Fn Use) {
  ServiceLaunch L(Work);
  void *Arguments[] = {&Work};
  GPU(KernelNodeParams) Parameters{};
  Parameters.func = const_cast<void *>(L.Stub);
  Parameters.gridDim = L.Grid;
  Parameters.blockDim = L.Block;
  Parameters.kernelParams = Arguments;
  return Use(&Parameters) == Success;
}

/// The service node runs after \p Node, or in its place, and before all that
/// depends on it.
void shadow(Instance &I, Graph G, GraphNode Node) {
  Instance::Shadowed S{nullptr, plan(I, transfersOf(Node), true), false};
  S.Replaces = S.Plan.Work.Op == gputaint::abi::Request::Deliver;
  std::vector Before = list([&](GraphNode *Out, size_t *Count) {
    return REAL(GraphNodeGetDependencies)(Node, Out, GPU_NO_EDGE_DATA Count);
  }),
              After = list([&](GraphNode *Out, size_t *Count) {
                return REAL(GraphNodeGetDependentNodes)(Node, Out,
                                                        GPU_NO_EDGE_DATA Count);
              });
  if (!S.Replaces)
    Before = {Node};
  bool Done = withService(S.Plan.Work, [&](auto *Parameters) {
    return REAL(GraphAddKernelNode)(&S.Service, G, Before.data(), Before.size(),
                                    Parameters);
  });
  for (GraphNode Next : After)
    Done = Done && REAL(GraphAddDependencies)(G, &S.Service, &Next,
                                              GPU_NO_EDGE_DATA 1) == Success;
  if (Done && S.Replaces) {
    Done = REAL(GraphDestroyNode)(Node) == Success;
    for (auto &[Theirs, Own] : I.Nodes)
      Own = Own == Node ? S.Service : Own;
    Node = S.Service;
  }
  I.IsComplete &= Done;
  I.Copies[Node] = S;
}

/// With \p Changes, \p G is the runtime's own. Returns whether it has to be.
bool visit(Instance &I, Graph G, bool Changes) {
  bool Transfers = false;
  for (GraphNode Node : nodesOf(G)) {
    GPU(KernelNodeParams) Kernel{};
    Graph Child = nullptr;
    GPU(GraphNodeType) Type = typeOf(Node);
    if (Type == GPU(GraphNodeTypeKernel)) {
      (void)REAL(GraphKernelNodeGetParams)(Node, &Kernel);
      if (Kernel.func != ServiceLaunch({}).Stub)
        I.Kernels[Node] = Kernel.func;
    } else if (Type == GPU(GraphNodeTypeMemcpy) ||
               Type == GPU(GraphNodeTypeMemset)) {
      Transfers = true;
      if (Changes)
        shadow(I, G, Node);
    } else if (Type == GPU(GraphNodeTypeGraph) &&
               REAL(GraphChildGraphNodeGetGraph)(Node, &Child) == Success) {
      Transfers |= visit(I, Child, Changes);
    } else {
      I.IsComplete &= Type == GPU(GraphNodeTypeHost) ||
                      Type == GPU(GraphNodeTypeEmpty) ||
                      Type == GPU(GraphNodeTypeWaitEvent) ||
                      Type == GPU(GraphNodeTypeEventRecord);
    }
  }
  return Transfers;
}

Instance prepare(Graph Theirs) {
  KeepLastError Hidden;
  Instance AsItIs, Copied;
  Graph Own = nullptr;
  if (!visit(AsItIs, Theirs, false))
    return AsItIs;
  // A graph that allocates cannot be copied.
  if (REAL(GraphClone)(&Own, Theirs) != Success) {
    AsItIs.IsComplete = false;
    return AsItIs;
  }
  Copied.Own.reset(Own, [](Graph G) { (void)REAL(GraphDestroy)(G); });
  for (GraphNode Node : nodesOf(Theirs))
    (void)REAL(GraphNodeFindInClone)(&Copied.Nodes[Node], Node, Own);
  visit(Copied, Own, true);
  return Copied;
}

template <typename Fn> Status launchGraph(GraphExec Exec, Fn Call) {
  std::vector<Transfer> Pageable;
  std::set<const void *> Kernels;
  bool IsComplete = false;
  withInstance(Exec, [&](const Instance &I) {
    for (auto [Node, Stub] : I.Kernels)
      Kernels.insert(Stub);
    for (const auto &[Node, S] : I.Copies)
      if (S.Plan.Pageable)
        Pageable.push_back(*S.Plan.Pageable);
    Pageable.insert(Pageable.end(), I.Updated.begin(), I.Updated.end());
    IsComplete = I.IsComplete;
  });
  for (const void *Stub : Kernels)
    Tracker::get().launching(Stub);
  if (!IsComplete)
    Tracker::get().unmodelled("a node of a graph");
  Tracker::get().launchingGraph(Pageable);
  return Call();
}

/// Changes what a copy or fill does.
template <typename Fn, typename Describe>
Status retarget(GraphExec Exec, GraphNode Node, Fn Call, Describe What) {
  Node = ownNode(Exec, Node);
  bool IsReplaced = false;
  withInstance(Exec, [&](Instance &I) {
    IsReplaced = I.Copies.contains(Node) && I.Copies[Node].Replaces;
  });
  if (Status Error = IsReplaced ? Success : Call(); Error != Success)
    return Error;
  KeepLastError Hidden;
  withInstance(Exec, [&](Instance &I) {
    auto Found = I.Copies.find(Node);
    if (Found == I.Copies.end()) {
      I.IsComplete = false;
      return;
    }
    Instance::Shadowed &S = Found->second;
    S.Plan = plan(I, What(), IsReplaced);
    if (IsReplaced && S.Plan.Work.Op == gputaint::abi::Request::Copy)
      S.Plan.Work.Op = gputaint::abi::Request::Deliver;
    I.IsComplete &= withService(S.Plan.Work, [&](auto *Parameters) {
      return REAL(GraphExecKernelNodeSetParams)(Exec, S.Service, Parameters);
    });
  });
  return Success;
}

Status changedKernel(Status Error, GraphExec Exec, GraphNode Node,
                     const GPU(KernelNodeParams) * New) {
  if (Error == Success)
    withInstance(
        Exec, [&](Instance &I) { I.Kernels[ownNode(Exec, Node)] = New->func; });
  return Error;
}

Status changedState(Status Error, GraphExec Exec, GraphNode Node,
                    unsigned Enabled) {
  withInstance(Exec, [&](Instance &I) {
    if (auto Found = I.Copies.find(ownNode(Exec, Node));
        Error == Success && Found != I.Copies.end())
      I.IsComplete &= REAL_SYMBOL(GPU(GraphNodeSetEnabled),
                                  Status(GraphExec, GraphNode, unsigned))(
                          Exec, Found->second.Service, Enabled) == Success;
  });
  return Error;
}

template <typename Fn>
Status changedChild(GraphExec Exec, Graph &Child, Fn Call) {
  Instance New = Child && Tracker::get().plans() ? prepare(Child) : Instance();
  Child = New.Own ? New.Own.get() : Child;
  Status Error = Call();
  withInstance(Exec, [&](Instance &I) {
    I.Kernels.merge(New.Kernels);
    I.IsComplete &= New.IsComplete &&
                    std::ranges::none_of(New.Copies, [](const auto &Each) {
                      return Each.second.Plan.Pageable.has_value();
                    });
  });
  return Error;
}

template <typename Fn>
Status withFitted(const GPU(KernelNodeParams) * &Kernel, Fn Call) {
  return withChanged(
      Kernel,
      [](GPU(KernelNodeParams) & K) {
        K.sharedMemBytes = fitShared(K.func, K.sharedMemBytes);
      },
      Call);
}

void forgetInstance(GraphExec Exec) {
  std::scoped_lock Lock(table().Mutex);
  table().Instances.erase(Exec);
}

/// ROCm's parameter is not const.
using CopyParameters = std::conditional_t<
    std::is_invocable_v<decltype(GPU(GraphExecMemcpyNodeSetParams)), GraphExec,
                        GraphNode, const GPU(Memcpy3DParms) *>,
    const GPU(Memcpy3DParms), GPU(Memcpy3DParms)>;

} // namespace

Status gputaint::api::instantiate(GraphExec *Exec, Graph Theirs, bool IsUpdate,
                                  const std::function<Status(Graph)> &Call) {
  if (!Theirs || !Tracker::get().plans())
    return Call(Theirs);
  Instance New = prepare(Theirs);
  if (Status Error = Call(New.Own ? New.Own.get() : Theirs); Error != Success)
    return Error;
  std::scoped_lock Lock(table().Mutex);
  Instance &Known = table().Instances[*Exec];
  if (!IsUpdate) {
    Known = std::move(New);
    return Success;
  }
  // The nodes that name its parts stay those of the first graph.
  Known.IsComplete = New.IsComplete;
  Known.Kernels = std::move(New.Kernels);
  Known.Updated.clear();
  for (auto &[Node, S] : Known.Copies)
    S.Plan.Pageable.reset();
  for (const auto &[Node, S] : New.Copies)
    if (S.Plan.Pageable)
      Known.Updated.push_back(*S.Plan.Pageable);
  return Success;
}

GraphNode gputaint::api::ownNode(GraphExec Exec, GraphNode Node) {
  withInstance(Exec, [&](const Instance &I) {
    if (auto Found = I.Nodes.find(Node); Found != I.Nodes.end())
      Node = Found->second;
  });
  return Node;
}

Status gputaint::api::changedUnknown(Status Error, GraphExec Exec) {
  withInstance(Exec, [&](Instance &I) { I.IsComplete &= Error != Success; });
  return Error;
}

INTERPOSE(GraphInstantiateWithFlags,
          (GraphExec * Exec, Graph G, unsigned long long Flags),
          (Exec, G, Flags), instantiate(Exec, G, false, [&](Graph Own) {
            return G = Own, Call();
          }))
INTERPOSE_TWINS(GraphLaunch, _ptsz, (GraphExec Exec, Queue In), (Exec, In),
                launchGraph(Exec, Call))
INTERPOSE(GraphExecDestroy, (GraphExec Exec), (Exec),
          (forgetInstance(Exec), Call()))

#define INTERPOSE_COPY_NODE(Name, Params, Args, What)                          \
  INTERPOSE(Name, (GraphExec Exec, GraphNode Node, UNPACK Params),             \
            (Exec, ownNode(Exec, Node), UNPACK Args),                          \
            retarget(Exec, Node, Call, [&]() -> Transfers { return What; }))

INTERPOSE_COPY_NODE(GraphExecMemcpyNodeSetParams, (CopyParameters * Copy),
                    (Copy), slicesOf(Copy))
INTERPOSE_COPY_NODE(GraphExecMemsetNodeSetParams,
                    (const GPU(MemsetParams) * Fill), (Fill), filledBy(Fill))
INTERPOSE_COPY_NODE(GraphExecMemcpyNodeSetParams1D,
                    (void *To, const void *From, size_t Size,
                     GPU(MemcpyKind) Kind),
                    (To, From, Size, Kind),
                    (std::vector{Transfer{To, From, Size}}))
INTERPOSE_COPY_NODE(GraphExecMemcpyNodeSetParamsToSymbol,
                    (const void *Symbol, const void *From, size_t Size,
                     size_t Offset, GPU(MemcpyKind) Kind),
                    (Symbol, From, Size, Offset, Kind),
                    (std::vector{
                        Transfer{inSymbol(Symbol, Offset), From, Size}}))
INTERPOSE_COPY_NODE(GraphExecMemcpyNodeSetParamsFromSymbol,
                    (void *To, const void *Symbol, size_t Size, size_t Offset,
                     GPU(MemcpyKind) Kind),
                    (To, Symbol, Size, Offset, Kind),
                    (std::vector{Transfer{To, inSymbol(Symbol, Offset), Size}}))

INTERPOSE(GraphAddKernelNode,
          (GraphNode * Out, Graph G, const GraphNode *Before, size_t Count,
           const GPU(KernelNodeParams) * Kernel),
          (Out, G, Before, Count, Kernel), withFitted(Kernel, Call))
INTERPOSE(GraphKernelNodeSetParams,
          (GraphNode Node, const GPU(KernelNodeParams) * Kernel),
          (Node, Kernel), withFitted(Kernel, Call))
INTERPOSE_NODE(GraphExecKernelNodeSetParams, const GPU(KernelNodeParams) *,
               changedKernel(withFitted(Value, Call), Exec, Node, Value))
INTERPOSE_NODE(GraphNodeSetEnabled, unsigned,
               changedState(Call(), Exec, Node, Value))
INTERPOSE_NODE(GraphNodeGetEnabled, unsigned *, Call())
INTERPOSE_NODE(GraphExecHostNodeSetParams, const GPU(HostNodeParams) *, Call())
INTERPOSE_NODE(GraphExecEventRecordNodeSetEvent, GPU(Event_t), Call())
INTERPOSE_NODE(GraphExecEventWaitNodeSetEvent, GPU(Event_t), Call())
// The new child needs the same nodes added as the old one had.
INTERPOSE_NODE(GraphExecChildGraphNodeSetParams, Graph,
               changedChild(Exec, Value, Call))
