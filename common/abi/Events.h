//===- Events.h - Findings that are made on the device ----------*- C++ -*-===//
//
// Each place in device code that can make a finding has an Event of its own, in
// an array that the pass defines. A thread adds to it with a few stores and
// atomic operations. The first to do so also rings the module's doorbell, a
// word of mapped host memory, which the host looks at whenever it has waited
// for the device. Later occurrences ring nothing, so the host keeps reading the
// events of a module that has rung once.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_EVENTS_H
#define GPUTAINT_COMMON_ABI_EVENTS_H

#include "common/abi/Labels.h"

namespace gputaint::abi {

enum class Finding : uint8_t {
  None,
  LeakToHost,
  LeakToMapped,
  LeakToPrintf,
  LeakToSink,
  LeakToUnknown,
  Residue,
  EraseFailed,
  Untracked,
  SecretBranch,
  SecretAddress,
  SecretDivision,
  LeakToOther,
};
constexpr uint32_t FindingKinds = uint32_t(Finding::LeakToOther) + 1;

constexpr bool isLeak(Finding Kind) {
  return (Kind >= Finding::LeakToHost && Kind <= Finding::LeakToUnknown) ||
         Kind == Finding::LeakToOther;
}

/// A place in device code. Fields other than Line are offsets from this record,
/// or 0. A string is a uint32_t length and then its bytes.
struct Site {
  uint32_t Line;
  int32_t Function, File;
  /// The site into which this one was inlined.
  int32_t Caller;
  /// Why the site is untracked.
  int32_t Note;
};

/// What the pass knows of an Event.
struct EventSite {
  /// The offset of a Site from ModuleLink::Sites. If it has a note, that is the
  /// finding's reason.
  uint32_t Site;
  /// With labels, each place in code that declares a secret has an event of the
  /// kind None, whose site's note is the secret's name. Such an event never
  /// happens. The host puts the secret's label into its Labels.Arrived before
  /// it sets ModuleLink::IsActive, and the code reads it from there.
  Finding Kind;
  /// Whether zeros arrive in place of the secret when leaks are blocked.
  bool CanBeWithheld;
  uint16_t Unused;
};

/// Names the bytes of an access that leaked: bit N of \p Mask stands for the
/// byte at \p Address + N. Keys are ordered as their addresses are.
constexpr uint64_t leakKey(uint64_t Address, uint32_t Mask) {
  return Address << 16 | Mask;
}

/// What the Event at \p Address writes to the doorbell. It is never 0. If the
/// kernel then traps, this is all that the host can still read.
constexpr uint32_t ringOf(uint64_t Address) { return uint32_t(Address) | 1; }

constexpr uint32_t ThreadIndexBits = 10;

struct alignas(16) Event {
  /// How many times it has happened, and how many secret bytes that involved.
  uint64_t Count, Bytes;
  /// The complement of the least leakKey(), and the greatest. Both stay 0 for a
  /// finding that has no address.
  uint64_t InvertedLeast, Greatest;
  /// The first thread to get here. Its index has ThreadIndexBits for each axis,
  /// with X lowest.
  uint32_t Block[3], Thread;
  /// For a store, the originOf() its first occurrence. Otherwise 0.
  uint32_t Origin;
  /// Set with the fields above. It stays 0 for an access that has missed its
  /// array, which only sets Count to 1.
  uint32_t HasThread;
  /// It stays zero without labels.
  SeenLabels Labels;
};

} // namespace gputaint::abi

#endif
