//===- Events.h - Turns the device's events into findings -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_EVENTS_H
#define GPUTAINT_RUNTIME_HOST_EVENTS_H

#include "common/abi/Service.h"
#include "runtime/host/Session.h"

namespace gputaint {

/// A kernel, or the runtime's own, counts its findings in events in device
/// memory. This reads them, and finds out which launch or copy made each.
class EventCollector {
public:
  /// With \p IsFinal, the device is idle. It keeps the lock.
  void collect(Session &S, bool IsFinal = false);

  /// Makes \p Work report, as a finding of the session's call, the secrets that
  /// it puts where none are allowed.
  void addEvent(Session &S, abi::Request &Work, abi::Finding Kind);

  /// The place of a copy whose leak the device will find.
  struct CopySite {
    StackDepot::Id Where;
    abi::Finding Kind;
    bool Withheld;

    auto operator<=>(const CopySite &) const = default;
  };

private:
  /// By the index of their events, and the reverse.
  std::vector<CopySite> CopySites;
  std::map<CopySite, uint64_t> CopyEvents;
  /// For each event, by its key and index, the kind of its first finding and
  /// whether that was withheld.
  std::map<std::pair<uint64_t, uint64_t>, std::pair<abi::Finding, bool>>
      FirstKinds;
};

} // namespace gputaint

#endif
