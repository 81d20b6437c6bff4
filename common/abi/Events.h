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

/// The kinds of finding. docs/reports.md says what each one means.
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

/// A position in the source of device code. Every field but Line is the
/// distance from this record to what it names, or 0 if there is none. A string
/// is stored as a uint32_t length followed by its bytes.
struct Site {
  uint32_t Line;
  int32_t Function, File;
  /// The Site of the call through which this code was inlined.
  int32_t Caller;
  /// A string that says why the site is untracked, or names a declared secret.
  int32_t Note;
};

/// The constant facts about one Event, which the pass writes and the host
/// reads.
struct EventSite {
  /// The offset of the event's Site from ModuleFacts::Sites. If the site has a
  /// note, that is the finding's reason.
  uint32_t Site;
  /// The kind of finding that the event stands for.
  ///
  /// With labels, each place in code that declares a secret also has an event,
  /// of the kind None, and the note of its site is the secret's name. Such an
  /// event is never recorded, and serves as a mailbox. The host puts the
  /// secret's label into its Labels.Arrived before it sets
  /// ModuleLink::IsActive, and device code reads the label from there.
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

/// Returns the value that the Event at \p Address writes to the doorbell, which
/// is never 0. If the kernel then traps, device memory can no longer be read,
/// and this value is all that tells the host which event it was.
constexpr uint32_t ringOf(uint64_t Address) { return uint32_t(Address) | 1; }

constexpr uint32_t ThreadIndexBits = 10;

/// What has happened at one place in device code, summed over all threads.
struct alignas(16) Event {
  /// How many times the finding occurred, and how many secret bytes it
  /// involved.
  uint64_t Count, Bytes;
  /// The range of addresses that leaked, as the least and the greatest
  /// leakKey(). The least is stored inverted, so that both start at 0 and are
  /// updated with an atomic maximum. They stay 0 for a finding that has no
  /// address.
  uint64_t InvertedLeast, Greatest;
  /// The block and the thread of the first occurrence. Thread packs the three
  /// indices, with ThreadIndexBits bits for each and X lowest.
  uint32_t Block[3], Thread;
  /// For a store, the originOf() of its first occurrence. For other events, 0.
  uint32_t Origin;
  /// Nonzero once Block, Thread and Origin are valid. An access that has missed
  /// its array only sets Count to 1, and leaves this field 0.
  uint32_t HasThread;
  /// The labels that were involved. They stay zero in a program without labels.
  SeenLabels Labels;
};

} // namespace gputaint::abi

#endif
