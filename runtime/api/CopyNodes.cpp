//===- CopyNodes.cpp - What a graph's copy nodes do -----------------------===//

#include "runtime/api/CopyNodes.h"

namespace gputaint::api {

namespace {

/// What each copy node does, under HIP. This class is thread-safe.
class Notes {
public:
  static Notes &get() {
    static auto *const Instance = new Notes;
    return *Instance;
  }

  Slices of(GraphNode Node) {
    std::scoped_lock Lock(Mutex);
    auto Found = ByNode.find(Node);
    return Found == ByNode.end() ? std::nullopt : Slices(Found->second);
  }

  void set(GraphNode Node, const Slices &What) {
    std::scoped_lock Lock(Mutex);
    if (What && !CopyNodesCanBeRead)
      ByNode[Node] = *What;
    else
      ByNode.erase(Node);
  }

private:
  std::mutex Mutex;
  std::map<GraphNode, std::vector<Transfer>> ByNode;
};

/// Gives the nodes of \p To the notes of their twins in \p From. The vendor can
/// name the twins in a clone. It cannot for a child graph, which it copies
/// along with its parent, but it keeps the order of those nodes.
void copyNotes(Graph To, Graph From, bool IsClone) {
  if (CopyNodesCanBeRead || !To || To == From)
    return;
  KeepLastError Hidden;
  std::vector Twins = nodesOf(To), Originals = nodesOf(From);
  if (Twins.size() != Originals.size())
    return;
  for (size_t I = 0; I < Twins.size(); ++I) {
    if (IsClone)
      (void)REAL(GraphNodeFindInClone)(&Twins[I], Originals[I], To);
    Notes::get().set(Twins[I], Notes::get().of(Originals[I]));
    copyNotes(childOf(Twins[I]), childOf(Originals[I]), false);
  }
}

void forgetNotes(Graph G) {
  if (CopyNodesCanBeRead || !G)
    return;
  KeepLastError Hidden;
  for (GraphNode Node : nodesOf(G)) {
    Notes::get().set(Node, std::nullopt);
    forgetNotes(childOf(Node));
  }
}

template <typename... Params> Slices unknownCopy(Params... /*Args*/) {
  return std::nullopt;
}

/// The handlers for calls that add or change a copy node. CUDA needs no notes,
/// but describing a copy to or from a variable also links that variable's
/// module.
template <auto Describe> struct NodeHandlers;
template <typename... Params, Slices (*Describe)(Params...)>
struct NodeHandlers<Describe> {
  static Status set(const Call &C, GraphNode Node, Params... Args) {
    Status Error = C();
    if (Error == Success)
      Notes::get().set(Node, Describe(Args...));
    return Error;
  }
  static Status add(const Call &C, GraphNode *Out, Graph /*Into*/,
                    const GraphNode * /*Before*/, size_t /*Count*/,
                    Params... Args) {
    Status Error = C();
    if (Error == Success)
      Notes::get().set(*Out, Describe(Args...));
    return Error;
  }
};

// NOLINTBEGIN(readability-identifier-naming): these stand for functions.
template <auto Describe> constexpr auto addCopy = &NodeHandlers<Describe>::add;
template <auto Describe> constexpr auto setCopy = &NodeHandlers<Describe>::set;
// NOLINTEND(readability-identifier-naming)

#ifdef __HIP_PLATFORM_AMD__
Status addChildGraph(const Call &C, GraphNode *Out, Graph /*Into*/,
                     const GraphNode * /*Before*/, size_t /*Count*/,
                     Graph Child) {
  Status Error = C();
  if (Error == Success)
    copyNotes(childOf(*Out), Child, false);
  return Error;
}

Status cloneProgramGraph(const Call &C, Graph *Out, Graph Original) {
  Status Error = C();
  if (Error == Success)
    copyNotes(*Out, Original, true);
  return Error;
}

Status destroyProgramGraph(const Call &C, Graph G) {
  forgetNotes(G);
  return C();
}
#endif

} // namespace

Slices copyOf(GraphNode Node) {
  if (!CopyNodesCanBeRead)
    return Notes::get().of(Node);
  GPU(Memcpy3DParms) Copy{};
  return REAL(GraphMemcpyNodeGetParams)(Node, &Copy) == Success ? volume(&Copy)
                                                                : std::nullopt;
}

Status copyCaptured(Status Error, [[maybe_unused]] VendorStream In,
                    [[maybe_unused]] const Slices &What) {
#ifdef __HIP_PLATFORM_AMD__
  // The capture's only current dependency is the node that has just been added.
  KeepLastError Hidden;
  hipStreamCaptureStatus State{};
  unsigned long long Number = 0;
  Graph Into = nullptr;
  const GraphNode *Last = nullptr;
  size_t Count = 0;
  if (Error == Success &&
      REAL(StreamGetCaptureInfo_v2)(In, &State, &Number, &Into, &Last,
                                    &Count) == Success &&
      Count == 1)
    Notes::get().set(*Last, What);
#endif
  return Error;
}

Status cloneGraph(Graph *Out, Graph Original) {
  Status Error = REAL(GraphClone)(Out, Original);
  if (Error == Success)
    copyNotes(*Out, Original, true);
  return Error;
}

Status destroyGraph(Graph G) {
  forgetNotes(G);
  return REAL(GraphDestroy)(G);
}

#define VENDOR_CALLS_OF_COPY_NODES
#include "common/VendorCalls.def"

} // namespace gputaint::api
