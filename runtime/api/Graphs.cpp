//===- Graphs.cpp - Calls on executable graphs ----------------------------===//
//
// The handlers for the calls that instantiate, change, launch and destroy an
// executable graph. Each such graph has a ShadowGraph, and these handlers swap
// the program's graph and nodes for those of its clone.
//
//===----------------------------------------------------------------------===//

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

/// Returns the ShadowGraph of \p Exec, or null if the runtime has not seen it
/// instantiated.
std::shared_ptr<ShadowGraph> shadowOf(GraphExec Exec) {
  std::scoped_lock Lock(table().Mutex);
  auto Found = table().Shadows.find(Exec);
  return Found == table().Shadows.end() ? nullptr : Found->second;
}

/// Returns the ShadowGraph of \p Exec, and changes \p Node from the program's
/// node to the clone's, which is the one that the vendor knows.
std::shared_ptr<ShadowGraph> shadowOf(GraphExec Exec, GraphNode &Node) {
  std::shared_ptr Shadow = shadowOf(Exec);
  if (Shadow)
    Node = Shadow->nodeInClone(Node);
  return Shadow;
}

/// Builds the ShadowGraph of \p G, and changes \p G to its clone if it has one.
/// Returns null if the process does not track.
std::shared_ptr<ShadowGraph> substitute(Graph &G) {
  if (const Policy &Mode = Runtime::get().Mode;
      !G || !Mode.tracks() || Mode.HasFinished)
    return nullptr;
  auto New = std::make_shared<ShadowGraph>(ShadowGraph::of(G));
  if (New->Clone)
    G = New->Clone.get();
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
  std::shared_ptr Existing = shadowOf(Exec);
  std::shared_ptr New = Existing ? substitute(G) : nullptr;
  Status Error = C();
  if (Error == Success && New) {
    // An update requires both graphs to have the same shape, so each step keeps
    // its index. Later calls still name the nodes of the first graph, so only
    // the steps are replaced.
    Existing->IsComplete = New->IsComplete;
    Existing->Work.Steps = std::move(New->Work.Steps);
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
  Ticket Launched;
  Launched.In = C.stream(In);
  if (Runtime::get().Mode.isActive()) {
    static const GraphWork &Unknown = *new GraphWork;
    std::shared_ptr Shadow = shadowOf(Exec);
    Session S(Session::OnDeviceWithStack);
    S->Graphs.begin(S, Shadow ? Shadow->Work : Unknown, Launched);
    if ((!Shadow || !Shadow->IsComplete) && S->Mode.followsCopies())
      Launched.Problems.emplace_back("taint does not follow a node of a graph");
  }
  Status Error = C();
  LaunchTracker::end(Launched, Error == Success, true);
  return Error;
}

/// Makes a call that sets the kernel of a node, after preparing the kernel's
/// module and fitting its shared memory.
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

/// Handles a call that replaces a child graph. The new child must have the
/// shape of the old one, and so needs the same service nodes.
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
    // This comes before the test for a ShadowGraph, since describing a copy
    // also links the module of any variable in it.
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

/// Handles a call that does not affect taint, but names a node, which must be
/// swapped for the clone's.
Status useNode(const Call &C, GraphExec Exec, GraphNode &Node,
               void * /*Value*/) {
  shadowOf(Exec, Node);
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_GRAPHS
#include "common/VendorCalls.def"

} // namespace gputaint::api
