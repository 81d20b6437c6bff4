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

/// The taint of one byte. It is 0 if the byte is clean.
using LabelSet = uint8_t;

/// The taint of a secret that has got no label, and of a result that is not
/// understood. It has a bit outside every single label, so it is foreign to
/// all.
constexpr LabelSet EveryLabel = 0xff;

/// What an Event knows of the labels that it has met, each joined over all its
/// occurrences. Device code ORs all three into one word.
struct alignas(4) SeenLabels {
  /// The whole taint of the bytes that made the finding.
  LabelSet Arrived;
  /// For leak-to-other, the bits of that taint which their place does not
  /// allow, and those which it does. Both are 0 for other findings.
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
