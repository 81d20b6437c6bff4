//===- Crossings.h - Whose secret a kernel put in whose place ---*- C++ -*-===//
//
// One event counts all the crossings that a store has made, and joins their
// labels. If a kernel shifts each tenant's data to the next, it has every label
// as foreign and every label as allowed. So the host also looks at the map
// between the event's addresses. If what it finds there adds up to the event's
// labels, it reports each place by itself.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_CROSSINGS_H
#define GPUTAINT_RUNTIME_HOST_CROSSINGS_H

#include "runtime/host/Naming.h"

namespace gputaint {

struct PlacedCrossing {
  Crossing Which;
  /// From the first byte that it has reached to the last, on the map.
  std::optional<ByteRange> Range;
  /// How many bytes hold it now. It is 0 if this stands for the whole event.
  uint64_t Bytes = 0;
};

/// Returns at least one crossing for an event that has \p Seen these labels in
/// \p Range. The work that may have made it had the secrets \p From.
std::vector<PlacedCrossing> crossingsOf(Session &S, abi::SeenLabels Seen,
                                        std::optional<ByteRange> Range,
                                        const Provenance &From);

} // namespace gputaint

#endif
