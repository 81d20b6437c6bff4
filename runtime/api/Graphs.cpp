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
using gputaint::GraphWork;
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
    /// The service node has taken the place of the program's.
    bool Replaces;
  };

  /// The copy, or null if the program's own graph is used.
  std::shared_ptr<std::remove_pointer_t<Graph>> Own;
  /// From the program's nodes to the copy's.
  std::map<GraphNode, GraphNode> Nodes;
  /// These are by the copy's nodes. The second has indices into Work.Steps.
  std::map<GraphNode, Shadowed> Copies;
  std::map<GraphNode, size_t> Steps;
  /// The first step of each child graph, and the one after its last.
  std::map<GraphNode, std::pair<size_t, size_t>> Children;
  GraphWork Work;
  bool IsComplete = true;

  /// Says what \p Node does from now on.
  template <typename Step> void setStep(GraphNode Node, Step New) {
    auto [Known, IsNew] = Steps.try_emplace(Node, Work.Steps.size());
    if (IsNew)
      Work.Steps.emplace_back(std::move(New));
    else
      Work.Steps[Known->second] = std::move(New);
  }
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

std::vector<GraphNode> dependenciesOf(GraphNode Node) {
  return list([&](GraphNode *Out, size_t *Count) {
    return REAL(GraphNodeGetDependencies)(Node, Out, GPU_NO_EDGE_DATA Count);
  });
}

std::vector<GraphNode> dependentsOf(GraphNode Node) {
  return list([&](GraphNode *Out, size_t *Count) {
    return REAL(GraphNodeGetDependentNodes)(Node, Out, GPU_NO_EDGE_DATA Count);
  });
}

/// Each node comes after those that it depends on.
std::vector<GraphNode> nodesInOrder(Graph G) {
  std::vector<GraphNode> Order;
  std::map<GraphNode, size_t> Waiting;
  for (GraphNode Node : nodesOf(G)) {
    Waiting[Node] = dependenciesOf(Node).size();
    if (Waiting[Node] == 0)
      Order.push_back(Node);
  }
  for (size_t Done = 0; Done < Order.size(); ++Done)
    for (GraphNode Next : dependentsOf(Order[Done]))
      if (--Waiting[Next] == 0)
        Order.push_back(Next);
  // If the vendor would not list some edge, the rest come last.
  for (auto [Node, Count] : Waiting)
    if (Count != 0)
      Order.push_back(Node);
  return Order;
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
  PlannedTransfer Plan = plan(I, transfersOf(Node), true);
  Instance::Shadowed S{nullptr,
                       Plan.Work.Op == gputaint::abi::Request::Deliver};
  std::vector Before = dependenciesOf(Node), After = dependentsOf(Node);
  if (!S.Replaces)
    Before = {Node};
  bool Done = withService(Plan.Work, [&](auto *Parameters) {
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
  I.setStep(Node, Plan);
}

void setKernel(Instance &I, GraphNode Node, const GPU(KernelNodeParams) & K) {
  if (K.func != ServiceLaunch({}).Stub)
    return I.setStep(
        Node, Tracker::get().save(describeLaunch(K.func, K.gridDim, K.blockDim,
                                                 K.kernelParams, K.extra)));
  // The program has captured a call of gputaint_flow(), or of a library.
  PlannedTransfer Plan;
  if (K.kernelParams)
    Plan.Work = *static_cast<const gputaint::abi::Request *>(K.kernelParams[0]);
  I.setStep(Node, Plan);
}

/// With \p Changes, \p G is the runtime's own. Returns whether it has to be.
bool visit(Instance &I, Graph G, bool Changes) {
  bool Transfers = false;
  for (GraphNode Node : nodesInOrder(G)) {
    GPU(KernelNodeParams) Kernel{};
    Graph Child = nullptr;
    GPU(GraphNodeType) Type = typeOf(Node);
    if (Type == GPU(GraphNodeTypeKernel)) {
      (void)REAL(GraphKernelNodeGetParams)(Node, &Kernel);
      setKernel(I, Node, Kernel);
    } else if (Type == GPU(GraphNodeTypeMemcpy) ||
               Type == GPU(GraphNodeTypeMemset)) {
      Transfers = true;
      if (Changes)
        shadow(I, G, Node);
    } else if (Type == GPU(GraphNodeTypeGraph) &&
               REAL(GraphChildGraphNodeGetGraph)(Node, &Child) == Success) {
      size_t First = I.Work.Steps.size();
      Transfers |= visit(I, Child, Changes);
      I.Children[Node] = {First, I.Work.Steps.size()};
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

template <typename Fn> Status launchGraph(GraphExec Exec, Queue In, Fn Call) {
  GraphWork Work;
  bool IsComplete = false;
  withInstance(Exec, [&](const Instance &I) {
    Work = I.Work;
    IsComplete = I.IsComplete;
  });
  Tracker::Ticket Noted = Tracker::get().launchingGraph(Work, In);
  if (!IsComplete)
    Tracker::get().unmodelled("a node of a graph");
  Status Error = Call();
  Tracker::get().launchedGraph(Noted);
  return Error;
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
    PlannedTransfer Plan = plan(I, What(), IsReplaced);
    if (IsReplaced && Plan.Work.Op == gputaint::abi::Request::Copy)
      Plan.Work.Op = gputaint::abi::Request::Deliver;
    I.setStep(Node, Plan);
    I.IsComplete &= withService(Plan.Work, [&](auto *Parameters) {
      return REAL(GraphExecKernelNodeSetParams)(Exec, S.Service, Parameters);
    });
  });
  return Success;
}

Status changedKernel(Status Error, GraphExec Exec, GraphNode Node,
                     const GPU(KernelNodeParams) * New) {
  if (Error == Success)
    withInstance(Exec,
                 [&](Instance &I) { setKernel(I, ownNode(Exec, Node), *New); });
  return Error;
}

Status changedState(Status Error, GraphExec Exec, GraphNode Node,
                    unsigned Enabled) {
  withInstance(Exec, [&](Instance &I) {
    I.Work.MaySkip |= !Enabled;
    if (auto Found = I.Copies.find(ownNode(Exec, Node));
        Error == Success && Found != I.Copies.end())
      I.IsComplete &= REAL_SYMBOL(GPU(GraphNodeSetEnabled),
                                  Status(GraphExec, GraphNode, unsigned))(
                          Exec, Found->second.Service, Enabled) == Success;
  });
  return Error;
}

/// The vendor requires the new child to have the shape of the old one.
void replaceChild(Instance &I, GraphNode Node, GraphWork New) {
  auto [First, End] = I.Children[Node];
  if (End - First == New.Steps.size() && End <= I.Work.Steps.size())
    std::ranges::move(New.Steps, I.Work.Steps.begin() + ptrdiff_t(First));
  else
    I.IsComplete = false;
}

template <typename Fn>
Status changedChild(GraphExec Exec, GraphNode Node, Graph &Child, Fn Call) {
  Instance New = Child && Tracker::get().plans() ? prepare(Child) : Instance();
  Child = New.Own ? New.Own.get() : Child;
  Status Error = Call();
  withInstance(Exec, [&](Instance &I) {
    I.IsComplete &= New.IsComplete;
    if (Error == Success)
      replaceChild(I, ownNode(Exec, Node), std::move(New.Work));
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
  // Both graphs have one shape, so each node's step keeps its place.
  Known.Work.Steps = std::move(New.Work.Steps);
  std::erase_if(Known.Steps, [&](const auto &Each) {
    return Each.second >= Known.Work.Steps.size();
  });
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
                launchGraph(Exec, In ? In : Default, Call))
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
               changedChild(Exec, Node, Value, Call))
