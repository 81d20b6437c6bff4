//===- Crossings.h - Whose secret a kernel put in whose place ---*- C++ -*-===//
//
// A crossing is a secret that arrives in memory which is reserved for other
// secrets, and is reported as leak-to-other.
//
// The device has one event for each store in the code. That event counts all
// the crossings which the store has made, and ORs their labels together. If a
// kernel shifts each tenant's data to the next tenant, the event therefore has
// every label as foreign and every label as allowed, which names nobody.
//
// To do better, the host reads the taint map between the event's lowest and
// highest address. If the foreign bytes that it finds there account for the
// event's labels, it reports the memory of each tenant separately.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_CROSSINGS_H
#define GPUTAINT_RUNTIME_HOST_CROSSINGS_H

#include "runtime/host/Naming.h"

namespace gputaint {

/// A crossing, and the bytes in which it happened.
struct PlacedCrossing {
  Crossing Which;
  /// The range on the map from the first foreign byte to the last.
  std::optional<ByteRange> Range;
  /// How many bytes still hold the foreign secret. This is 0 if the event could
  /// not be split up, and the crossing stands for all of it.
  uint64_t Bytes = 0;
};

/// Splits an event of the kind leak-to-other into one or more crossings.
/// \p Seen and \p Range are the labels and addresses that the event recorded,
/// and \p From is the provenance of what the suspected launches or copies read.
std::vector<PlacedCrossing> crossingsOf(Session &S, abi::SeenLabels Seen,
                                        std::optional<ByteRange> Range,
                                        const Provenance &From);

} // namespace gputaint

#endif
