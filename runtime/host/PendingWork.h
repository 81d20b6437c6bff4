//===- PendingWork.h - The work that may have made an event -----*- C++ -*-===//
//
// An event says where in the code it happened, but not in which launch. To find
// the launch, the host lists each launch, and each copy that could leak, from
// its submission until the work is known to have finished and the events have
// been read. Whatever is on the list when a new event is read is a suspect.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PENDINGWORK_H
#define GPUTAINT_RUNTIME_HOST_PENDINGWORK_H

#include "runtime/host/ProvenanceMap.h"
#include "runtime/host/VendorApi.h"

#include <deque>
#include <thread>

namespace gputaint {

/// Identifies a stream. A handle is not enough, since each device and each
/// thread has default streams of its own under the same handles.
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

  /// The work's stream, or std::nullopt if this entry merges work from several.
  std::optional<StreamKey> In;
  StackDepot::Id Where = StackDepot::None;
  /// A launch has a footprint. For a copy this is null, and CopyEvent is the
  /// index of its event.
  std::shared_ptr<const Footprint> Launch{};
  uint64_t CopyEvent = 0;
  /// The secrets that the work may have read.
  ProvenanceMap::Inputs Read{};
  /// Whether this entry merges launches whose footprints differ, so that Launch
  /// describes only the first.
  bool IsMerged = false;
  /// Whether the kernel was launched before the first secret, and so may be
  /// running its original code.
  bool MayBeUntracked = false;
  /// The times, on the list's clock, at which the entry was added and at which
  /// the vendor accepted the work.
  uint64_t Added = 0, Submitted = NotSubmitted;
};

/// The list of pending work. Its size is bounded, since the oldest entries are
/// merged into one for each kernel or copy site.
class PendingWork {
public:
  std::shared_ptr<WorkItem> add(WorkItem New);
  void submitted(WorkItem &W) { W.Submitted = ++Clock; }
  void remove(const std::shared_ptr<WorkItem> &W);

  uint64_t now() const { return Clock; }
  /// Forgets the work that had been submitted by \p Time, after a wait for it.
  /// That is the work of one stream if \p Handle is given, of one context if
  /// only \p Ordinal is, and otherwise all work.
  void forgetFinished(uint64_t Time, std::optional<int> Ordinal = std::nullopt,
                      std::optional<Stream> Handle = std::nullopt);

  /// Returns all entries, with the oldest first.
  std::vector<const WorkItem *> all() const;
  /// Returns the latest launches of polling kernels, which may read data from
  /// work that is submitted after them.
  const std::deque<std::shared_ptr<WorkItem>> &polling() const {
    return Polling;
  }

private:
  uint64_t Clock = 0;
  std::deque<std::shared_ptr<WorkItem>> Recent, Polling;
  /// The merged entries, by kernel or by the copy's event.
  std::map<std::pair<const KernelSummary *, uint64_t>, WorkItem> Older;
};

} // namespace gputaint

#endif
