//===- Events.h - Turns the device's events into findings -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_EVENTS_H
#define GPUTAINT_RUNTIME_HOST_EVENTS_H

#include "common/abi/Service.h"
#include "runtime/host/Session.h"

namespace gputaint {

/// Turns the events that kernels count in device memory into findings. An event
/// says only where in the code it happened, so this class also works out which
/// launch or copy made it, and which secrets were involved.
class EventCollector {
public:
  /// Reads the new events, and queues a finding for each. Pass \p IsFinal if
  /// the device is idle. This keeps the lock.
  void collect(Session &S, bool IsFinal = false);

  /// Gives the request \p Work an event, in which the service kernel counts the
  /// secrets that it puts into guarded bytes. They become a finding of \p Kind,
  /// with the stack of the session's call.
  void addEvent(Session &S, abi::Request &Work, abi::Finding Kind);

  /// A call in the program whose leaks the service kernel finds. Each has its
  /// own event.
  struct CopySite {
    StackDepot::Id Where;
    abi::Finding Kind;
    bool Withheld;

    auto operator<=>(const CopySite &) const = default;
  };

private:
  /// The site of each event of the service kernel, and the event of each site.
  std::vector<CopySite> CopySites;
  std::map<CopySite, uint64_t> CopyEvents;
  /// For each event, by its key and index, the kind of its first finding and
  /// whether that was withheld.
  std::map<std::pair<uint64_t, uint64_t>, std::pair<abi::Finding, bool>>
      FirstKinds;
};

} // namespace gputaint

#endif
