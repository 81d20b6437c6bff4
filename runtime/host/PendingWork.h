//===- PendingWork.h - The work that may have made an event -----*- C++ -*-===//
//
// An event says where in the code it happened, but not in which launch. So the
// host keeps each launch and each guarded copy until it knows that the work is
// over, and has read the events since.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PENDINGWORK_H
#define GPUTAINT_RUNTIME_HOST_PENDINGWORK_H

#include "runtime/host/ProvenanceMap.h"
#include "runtime/host/VendorApi.h"

#include <deque>
#include <thread>

namespace gputaint {

/// Tells streams apart. Each device has default streams of its own, and so has
/// each thread.
struct StreamKey {
  StreamKey(int Ordinal, Stream Handle);
  bool operator==(const StreamKey &) const = default;

  int Ordinal;
  Stream Handle;
  std::thread::id Thread;
};

/// A launch, or a copy that has an event.
struct WorkItem {
  static constexpr uint64_t NotSubmitted = UINT64_MAX;

  /// Nothing if it stands for work in several streams.
  std::optional<StreamKey> In;
  StackDepot::Id Where = StackDepot::None;
  /// Null for a copy, which has the index of its event.
  std::shared_ptr<const Footprint> Launch{};
  uint64_t CopyEvent = 0;
  ProvenanceMap::Inputs Read{};
  /// Whether it stands for several launches, whose footprints differ.
  bool IsMerged = false;
  /// Whether it was launched before the first secret, and so may be running its
  /// original code.
  bool MayBeUntracked = false;
  /// The list's clock when the work was added, and when the vendor had it.
  uint64_t Added = 0, Submitted = NotSubmitted;
};

/// Its memory is bounded: old work that is still pending is merged by kernel.
class PendingWork {
public:
  std::shared_ptr<WorkItem> add(WorkItem New);
  void submitted(WorkItem &W) { W.Submitted = ++Clock; }
  void remove(const std::shared_ptr<WorkItem> &W);

  uint64_t now() const { return Clock; }
  /// Forgets the work that had been submitted by \p Time and is now over: that
  /// of one stream, of one device, or with neither of all devices.
  void forgetFinished(uint64_t Time, std::optional<int> Ordinal = std::nullopt,
                      std::optional<Stream> Handle = std::nullopt);

  /// The oldest first.
  std::vector<const WorkItem *> all() const;
  /// The latest launches that may get data from work that comes after them.
  const std::deque<std::shared_ptr<WorkItem>> &polling() const {
    return Polling;
  }

private:
  uint64_t Clock = 0;
  std::deque<std::shared_ptr<WorkItem>> Recent, Polling;
  /// By the kernel, or by the copy's event.
  std::map<std::pair<const KernelSummary *, uint64_t>, WorkItem> Older;
};

} // namespace gputaint

#endif
