//===- Launches.h - Prepares for a launch, and follows it -------*- C++ -*-===//
//
// Kernels track taint by themselves. Around each launch, the host only does
// what they cannot:
//
//    begin()    links the kernel's module, brings the map up to date, works out
//               what the launch may read, and lists it as pending work
//    the vendor's launch, without the runtime's lock
//    end()      gives the provenance of what it may read to what it may write,
//               and reports the launch if it is not tracked
//
// A kernel "polls" if its summary has abi::KernelHeader::Polls: it may wait for
// data that arrives while it runs. Such a kernel breaks the assumption that
// data flows in the order of submission, and so gets extra care.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_LAUNCHES_H
#define GPUTAINT_RUNTIME_HOST_LAUNCHES_H

#include "runtime/host/PendingWork.h"
#include "runtime/host/Session.h"

#include <atomic>

namespace gputaint {

/// Carries what LaunchTracker::begin() found out about a launch, or a graph, to
/// LaunchTracker::end().
struct Ticket {
  bool isEmpty() const { return PendingItems.empty() && Problems.empty(); }

  /// Takes the session's context and stack, and counts the ticket in
  /// LaunchTracker::Unsubmitted unless it is open already.
  void open(Session &S);

  bool IsOpen = false;
  int Context = -1;
  Stream In = nullptr;
  StackDepot::Id Where = StackDepot::None;
  /// The entries that have been added to the pending work for this ticket.
  std::vector<std::shared_ptr<WorkItem>> PendingItems;
  /// The reasons why taint cannot follow the launch. They are reported only if
  /// the vendor accepts it.
  std::vector<std::string> Problems;
  /// The launches that get a secret straight from the host, each with that
  /// secret's labels. The device takes such input for clean, so the host taints
  /// everything that they may write.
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
  /// Prepares for a launch. Call this before the vendor's function, and end()
  /// after it.
  void begin(Session &S, const KernelLaunch &Launch, Ticket &Into);
  /// Finishes a launch, which the vendor has accepted if \p Succeeded. This
  /// opens its own session. Pass \p IsFollowed if the launch's stores have
  /// their provenance already, as those of a graph do.
  static void end(const Ticket &Launched, bool Succeeded,
                  bool IsFollowed = false);
  /// Takes the place of begin() for a launch that goes into a graph. It links
  /// the kernel's module, and reports a secret among the arguments, which the
  /// graph copies now.
  static void prepareForGraph(Session &S, const KernelLaunch &Launch);
  static SavedLaunch save(Session &S, const KernelLaunch &Launch);
  /// Returns how much static shared memory instrumentation has added to a
  /// kernel. See abi::ModuleFacts::PaddedKernels.
  static uint64_t sharedPadding(Session &S, const void *Stub);

  /// Updates the provenance of the polling kernels in streams other than
  /// \p After. They may still be running, and so may read what the latest work
  /// in that stream wrote, or overwrite it.
  static void followPolling(Session &S, StreamKey After);
  /// Call this when a secret is copied to the device in the stream \p In. It
  /// reports the polling kernels that may read it but were launched before the
  /// first secret, and so run without tracking.
  static void checkResidentKernels(Session &S, StreamKey In);
  bool mayBeRunning() const {
    return StartedCount != FinishedCount || HasUnseen;
  }

  /// How many launches have started, and how many are known to have finished.
  uint64_t StartedCount = 0, FinishedCount = 0;
  /// How many launches are between begin() and end(). A wait that starts now
  /// may not cover them, since the vendor may not have them yet.
  std::atomic<unsigned> Unsubmitted;
  /// Whether the program has a way to launch that the runtime does not see.
  bool HasUnseen = false;
  /// Whether any polling kernel has been launched. This may be read without the
  /// lock.
  std::atomic<bool> HasPolled;
};

} // namespace gputaint

#endif
