//===- Launches.h - Prepares for a launch, and follows it -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_LAUNCHES_H
#define GPUTAINT_RUNTIME_HOST_LAUNCHES_H

#include "runtime/host/PendingWork.h"
#include "runtime/host/Session.h"

#include <atomic>

namespace gputaint {

/// What a launch, or a graph, leaves to do once the vendor has taken it.
struct Ticket {
  bool isEmpty() const { return Noted.empty() && Problems.empty(); }

  /// Counts the ticket as unsubmitted, unless that has been done.
  void open(Session &S);

  bool IsOpen = false;
  int Context = -1;
  Stream In = nullptr;
  StackDepot::Id Where = StackDepot::None;
  std::vector<std::shared_ptr<WorkItem>> Noted;
  /// The reasons why taint does not follow it. They matter only if it runs.
  std::vector<std::string> Problems;
  /// The launches that get a secret straight from the host. The device takes
  /// that for clean, so the host taints all that they may write with its
  /// labels.
  std::vector<std::pair<std::shared_ptr<const Footprint>, abi::LabelSet>>
      AssumedTainted;
};

/// A launch that owns its arguments, for a graph's node.
struct SavedLaunch {
  const void *Stub;
  std::array<uint32_t, 3> Grid, Block;
  std::vector<char> Packed{};
};

class LaunchTracker {
public:
  /// Call this before the vendor's function, and end() after it.
  void begin(Session &S, const KernelLaunch &Launch, Ticket &Into);
  /// With \p IsFollowed, the launch's stores already have their provenance.
  static void end(const Ticket &Begun, bool Succeeded, bool IsFollowed = false);
  /// For a launch that goes into a graph. Gets its module ready, and reports a
  /// secret among its arguments, which the graph copies now.
  static void prepareForGraph(Session &S, const KernelLaunch &Launch);
  static SavedLaunch save(Session &S, const KernelLaunch &Launch);
  /// See abi::ModuleFacts::Padded.
  static uint64_t sharedPadding(Session &S, const void *Stub);

  /// A kernel that polls may still be running, and so may get what work in the
  /// stream \p After has just done, or may overwrite it.
  static void followPolling(Session &S, StreamKey After);
  /// A secret is being put on the device in the stream \p In. Reports the
  /// kernels that may read it although they began before there was any.
  static void checkResidentKernels(Session &S, StreamKey In);
  bool mayBeRunning() const { return Begun != Over || HasUnseen; }

  /// How many launches have begun, and how many of them are known to be over.
  uint64_t Begun = 0, Over = 0;
  /// How many tickets the vendor has not taken yet. No wait covers their work.
  std::atomic<unsigned> Unsubmitted;
  /// Whether the program has a way to launch that the runtime does not see.
  bool HasUnseen = false;
  /// Whether any kernel that polls has been launched. It needs no lock.
  std::atomic<bool> HasPolled;
};

} // namespace gputaint

#endif
