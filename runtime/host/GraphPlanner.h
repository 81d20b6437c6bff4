//===- GraphPlanner.h - Taint follows a graph's copies ----------*- C++ -*-===//
//
// For an ordinary copy, the host decides what to do when the program makes the
// call. A CUDA or HIP graph runs later, many times, and without a call for each
// node. So when a graph is instantiated, each copy and fill gets a plan: a
// request that a node of the service kernel carries out at every run.
// runtime/api/ShadowGraph.h adds those nodes.
//
// A plan cannot skip work on the grounds that there is no secret or guard yet,
// since there may be one by the time that the graph runs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_GRAPHPLANNER_H
#define GPUTAINT_RUNTIME_HOST_GRAPHPLANNER_H

#include "runtime/host/Launches.h"
#include "runtime/host/Transfers.h"

#include <variant>

namespace gputaint {

/// A graph node that copies to ordinary host memory, whose taint and
/// permissions only the host has. The node gets bitmaps in device memory, which
/// stand in for them:
///
/// The first receives the taint of the bytes that were copied. The second says
/// which bytes may receive any secret. With labels, a third has the labels for
/// which each byte is reserved.
struct Download {
  uint64_t bitmapBytes() const;
  uint64_t totalBytes() const {
    return bitmapBytes() * (Map.HasLabels ? 3 : 2);
  }

  Transfer Copy;
  /// The address of the bitmaps, or 0 if they have gone with their context.
  uint64_t Bitmaps;
  int Context;
  abi::Layout Map;
  /// The permissions that were last written to the second and third bitmap.
  Permissions Allowed{Copy.toSpan(), Map};
};

/// The plan for one copy or fill node, which takes the place of
/// transfers::follow().
struct PlannedTransfer {
  /// The request for the service kernel. If its op is Deliver, it also moves
  /// the data, and replaces the program's node.
  Update Step;
  /// Upload is set if the source is ordinary host memory, and ToHost if the
  /// destination is.
  std::optional<Transfer> Upload{};
  std::shared_ptr<Download> ToHost{};
};

/// What a graph does each time that it runs.
struct GraphWork {
  /// The graph's launches, copies and fills, each after those it depends on.
  std::vector<std::variant<SavedLaunch, PlannedTransfer>> Steps;
  /// Whether a node may have been disabled. A copy or fill then removes no
  /// provenance, since it may not happen.
  bool MaySkip = false;
};

/// Plans the copies and fills of graphs, and follows each launch of a graph.
class GraphPlanner {
public:
  /// Plans the node \p T. Returns std::nullopt if taint cannot follow it in a
  /// graph. With \p MayDeliver, the plan may replace the node in order to
  /// withhold leaks.
  std::optional<PlannedTransfer> plan(Session &S, const Transfer &T,
                                      bool MayDeliver);
  /// Does for a graph what LaunchTracker::begin() does for a kernel. It also
  /// updates provenance for every step, so pass IsFollowed to
  /// LaunchTracker::end().
  void begin(Session &S, const GraphWork &Planned, Ticket &Into);

  /// Fetches from the device the taint of what graphs have copied into a range
  /// of ordinary host memory. Call this when the program uses that range, by
  /// which time it must have waited for those graphs.
  void fetchDownloadedTaint(Session &S, uint64_t Address, uint64_t Size);
  /// Forgets the bitmaps that go away with \p Context.
  void forget(int Context);

private:
  std::optional<PlannedTransfer> planDownload(Session &S, const Transfer &T,
                                              const Location &From);
  bool startDownload(Session &S, const std::shared_ptr<Download> &D);

  /// All downloads, with the most recently launched last.
  std::vector<std::shared_ptr<Download>> Downloads;
};

} // namespace gputaint

#endif
