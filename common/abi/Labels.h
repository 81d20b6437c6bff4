//===- Labels.h - Which secrets a byte holds --------------------*- C++ -*-===//
//
// In a program that is built with --gputaint-labels=on, the taint of a byte has
// eight bits, in registers, on chip and on the map. The host gives each secret
// a label, which is a pattern of those bits. Device code does not know what the
// patterns mean. It joins taints with OR, and finds a foreign secret with
// `Taint & ~Allowed`.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_LABELS_H
#define GPUTAINT_COMMON_ABI_LABELS_H

#include <stdint.h>

namespace gputaint::abi {

/// The taint of one byte: the OR of the labels of all the secrets that it
/// depends on. A clean byte has 0.
using LabelSet = uint8_t;

/// The taint of a secret that has no label of its own, and of the result of an
/// instruction that is not understood. No single label has all eight bits, so
/// this taint is foreign everywhere.
constexpr LabelSet EveryLabel = 0xff;

/// The labels that an Event has seen, each joined over all its occurrences. The
/// fields share one word, so that device code updates them with one atomic OR.
struct alignas(4) SeenLabels {
  /// The whole taint of the bytes that made the finding.
  LabelSet Arrived;
  /// For a leak-to-other finding, Foreign has the bits of Arrived that the
  /// destination does not allow, and Allowed the bits that the destination
  /// allows. Both are 0 for other findings.
  LabelSet Foreign, Allowed;
  uint8_t Unused;
};

/// Returns a SeenLabels as the word that device code adds to an Event.
constexpr uint32_t seenLabels(uint32_t Arrived, uint32_t Foreign = 0,
                              uint32_t Allowed = 0) {
  return Arrived | Foreign << 8 | Allowed << 16;
}

} // namespace gputaint::abi

#endif
