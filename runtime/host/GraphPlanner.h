//===- GraphPlanner.h - Taint follows a graph's copies and fills -*- C++
//-*-===//

#ifndef GPUTAINT_RUNTIME_HOST_GRAPHPLANNER_H
#define GPUTAINT_RUNTIME_HOST_GRAPHPLANNER_H

#include "runtime/host/Launches.h"
#include "runtime/host/Transfers.h"

#include <variant>

namespace gputaint {

/// A node's copy into pageable memory, whose marks and permissions only the
/// host has. The node gets two bitmaps in device memory: the bytes that have
/// arrived secret, and those that are allowed to. With labels, a third has
/// those that each byte is reserved for.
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
  /// What the bitmaps after the first hold.
  Permissions Allowed{Copy.toSpan(), Map};
};

/// What a graph does in place of transfers::follow(), for one of its nodes.
struct PlannedTransfer {
  /// With the op Deliver, the request replaces the node.
  Update Step;
  /// Set if the source, or the destination, is pageable memory.
  std::optional<Transfer> Upload{};
  std::shared_ptr<Download> ToHost{};
};

/// What a graph does each time that it runs.
struct GraphWork {
  /// In an order in which they may run.
  std::vector<std::variant<SavedLaunch, PlannedTransfer>> Steps;
  /// Whether some of them may have been disabled or replaced.
  bool MaySkip = false;
};

/// A graph runs later, and many times, so all the work is the device's, and
/// none can be left out because there is no secret or guard yet.
class GraphPlanner {
public:
  /// Returns nothing if taint cannot follow \p T in a graph.
  std::optional<PlannedTransfer> plan(Session &S, const Transfer &T,
                                      bool MayDeliver);
  /// Like LaunchTracker::begin(). The stores have their provenance afterwards.
  void begin(Session &S, const GraphWork &Planned, Ticket &Into);

  /// Brings the marks on a range of ordinary memory up to date with the graphs
  /// that have copied into it. Call this when the program uses that range, by
  /// which time it must have waited for them.
  void fetchDownloadedTaint(Session &S, uint64_t Address, uint64_t Size);
  /// Forgets the bitmaps that go away with \p Context.
  void forget(int Context);

private:
  std::optional<PlannedTransfer> planDownload(Session &S, const Transfer &T,
                                              const Location &From);
  bool startDownload(Session &S, const std::shared_ptr<Download> &D);

  /// The most recently launched comes last.
  std::vector<std::shared_ptr<Download>> Downloads;
};

} // namespace gputaint

#endif
