//===- Graphs.cpp - Calls on executable graphs ----------------------------===//

#include "runtime/api/Launches.h"
#include "runtime/api/ShadowGraph.h"

namespace gputaint::api {

namespace {

using GraphExec = GPU(GraphExec_t);

struct Table {
  std::mutex Mutex;
  std::map<GraphExec, std::shared_ptr<ShadowGraph>> Shadows;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

/// Returns null for a graph that the runtime has not seen instantiated.
std::shared_ptr<ShadowGraph> shadowOf(GraphExec Exec) {
  std::scoped_lock Lock(table().Mutex);
  auto Found = table().Shadows.find(Exec);
  return Found == table().Shadows.end() ? nullptr : Found->second;
}

/// Also turns a node of the program's into the one that the vendor knows.
std::shared_ptr<ShadowGraph> shadowOf(GraphExec Exec, GraphNode &Node) {
  std::shared_ptr Shadow = shadowOf(Exec);
  if (Shadow)
    Node = Shadow->nodeInClone(Node);
  return Shadow;
}

/// Makes \p G the runtime's copy of it, if it needs one. Returns null if
/// nothing is tracked.
std::shared_ptr<ShadowGraph> substitute(Graph &G) {
  if (const Policy &Mode = Runtime::get().Mode;
      !G || !Mode.tracks() || Mode.HasFinished)
    return nullptr;
  auto New = std::make_shared<ShadowGraph>(ShadowGraph::of(G));
  if (New->Own)
    G = New->Own.get();
  return New;
}

template <typename... Rest>
Status instantiate(const Call &C, GraphExec *Exec, Graph &G,
                   Rest... /*Options*/) {
  std::shared_ptr New = substitute(G);
  Status Error = C();
  if (Error == Success && New) {
    std::scoped_lock Lock(table().Mutex);
    table().Shadows[*Exec].swap(New);
  }
  return Error;
}

template <typename... Rest>
Status update(const Call &C, GraphExec Exec, Graph &G, Rest... /*Outcome*/) {
  std::shared_ptr Known = shadowOf(Exec);
  std::shared_ptr New = Known ? substitute(G) : nullptr;
  Status Error = C();
  if (Error == Success && New) {
    // Both graphs have one shape, so each node's step keeps its place. The
    // nodes that name the parts stay those of the first graph.
    Known->IsComplete = New->IsComplete;
    Known->Work.Steps = std::move(New->Work.Steps);
  }
  return Error;
}

Status destroyExecutable(const Call &C, GraphExec Exec) {
  std::shared_ptr KeptUntilReturn = shadowOf(Exec);
  {
    std::scoped_lock Lock(table().Mutex);
    table().Shadows.erase(Exec);
  }
  return C();
}

Status launchGraph(const Call &C, GraphExec Exec, VendorStream In) {
  Ticket Begun;
  Begun.In = C.stream(In);
  if (Runtime::get().Mode.isActive()) {
    static const GraphWork &Unknown = *new GraphWork;
    std::shared_ptr Shadow = shadowOf(Exec);
    Session S(Session::OnDeviceWithStack);
    S->Graphs.begin(S, Shadow ? Shadow->Work : Unknown, Begun);
    if ((!Shadow || !Shadow->IsComplete) && S->Mode.followsCopies())
      Begun.Problems.emplace_back("taint does not follow a node of a graph");
  }
  Status Error = C();
  LaunchTracker::end(Begun, Error == Success, true);
  return Error;
}

/// Makes a call that gives a node its kernel.
Status withKernel(const Call &C, const GPU(KernelNodeParams) * &Given) {
  if (Given && Runtime::get().Mode.isActive()) {
    Session S(Session::ForLaunch);
    LaunchTracker::prepareForGraph(
        S, describeLaunch(Given->func, Given->gridDim, Given->blockDim,
                          Given->kernelParams, Given->extra));
  }
  return withChanged(
      Given,
      [](GPU(KernelNodeParams) & K) {
        K.sharedMemBytes = fitShared(K.func, K.sharedMemBytes);
      },
      std::cref(C));
}

Status addKernelNode(const Call &C, GraphNode * /*Out*/, Graph /*Into*/,
                     const GraphNode * /*Before*/, size_t /*Count*/,
                     const GPU(KernelNodeParams) * &Kernel) {
  return withKernel(C, Kernel);
}

Status setKernelNode(const Call &C, GraphNode /*Node*/,
                     const GPU(KernelNodeParams) * &Kernel) {
  return withKernel(C, Kernel);
}

Status changeKernel(const Call &C, GraphExec Exec, GraphNode &Node,
                    const GPU(KernelNodeParams) * &Kernel) {
  std::shared_ptr Shadow = shadowOf(Exec, Node);
  Status Error = withKernel(C, Kernel);
  if (Error == Success && Shadow)
    Shadow->setKernel(Node, *Kernel);
  return Error;
}

/// The new child needs the same nodes added as the old one had.
Status changeChild(const Call &C, GraphExec Exec, GraphNode &Node,
                   Graph &Child) {
  std::shared_ptr Shadow = shadowOf(Exec, Node);
  std::shared_ptr New = Shadow ? substitute(Child) : nullptr;
  Status Error = C();
  if (Error == Success && New) {
    Shadow->IsComplete &= New->IsComplete;
    Shadow->setChild(Node, std::move(New->Work));
  }
  return Error;
}

Status changeState(const Call &C, GraphExec Exec, GraphNode &Node,
                   unsigned Enabled) {
  std::shared_ptr Shadow = shadowOf(Exec, Node);
  Status Error = C();
  if (Error != Success || !Shadow)
    return Error;
  Shadow->Work.MaySkip |= !Enabled;
  if (auto Found = Shadow->Copies.find(Node); Found != Shadow->Copies.end())
    Shadow->IsComplete &= REAL_SYMBOL(GPU(GraphNodeSetEnabled),
                                      Status(GraphExec, GraphNode, unsigned))(
                              Exec, Found->second.Service, Enabled) == Success;
  return Success;
}

template <auto Describe> struct CopyChanger;
template <typename... Params, Slices (*Describe)(Params...)>
struct CopyChanger<Describe> {
  static Status change(const Call &C, GraphExec Exec, GraphNode &Node,
                       Params... Args) {
    std::shared_ptr Shadow = shadowOf(Exec, Node);
    bool IsReplaced = Shadow && Shadow->Copies.contains(Node) &&
                      Shadow->Copies[Node].Replaces;
    Status Error = IsReplaced ? Success : C();
    if (Error != Success)
      return Error;
    // Even without a shadow, this links the module of a variable.
    Slices What = Describe(Args...);
    if (Shadow)
      Shadow->setCopy(Exec, Node, What);
    return Success;
  }
};

// NOLINTBEGIN(readability-identifier-naming): it stands for a function.
template <auto Describe>
constexpr auto changeCopy = &CopyChanger<Describe>::change;
// NOLINTEND(readability-identifier-naming)

template <typename... Rest>
Status changeInUnknownWay(const Call &C, GraphExec Exec, GraphNode &Node,
                          Rest... /*New*/) {
  std::shared_ptr Shadow = shadowOf(Exec, Node);
  Status Error = C();
  if (Error == Success && Shadow)
    Shadow->IsComplete = false;
  return Error;
}

/// For a call that means nothing to taint.
Status useNode(const Call &C, GraphExec Exec, GraphNode &Node,
               void * /*Value*/) {
  shadowOf(Exec, Node);
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_GRAPHS
#include "common/VendorCalls.def"

} // namespace gputaint::api
