//===- DeviceCalls.h - The constants that DeviceCalls.def names -*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_DEVICECALLS_H
#define GPUTAINT_COMMON_ABI_DEVICECALLS_H

#include "common/abi/Events.h"
#include "common/abi/OnChip.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// What the pass knows of an access. The flags are constants, so an access pays
/// only for those that it has.
struct AccessFlags {
  /// Threads use volatile and atomic accesses to hand data over. A fence then
  /// comes before the shadow access, or after it.
  static constexpr uint32_t FenceBefore = 1, FenceAfter = 2;
  /// The program's access bypasses the first-level cache, so the shadow access
  /// must do so too.
  static constexpr uint32_t Uncached = 4;
  /// The code may run before there is a secret, when there may be no map.
  static constexpr uint32_t MayBeIdle = 8;
  /// The address may be in shared or local memory.
  static constexpr uint32_t MayBeOnChip = 16;
  /// The kernel may add pages to the map, as the device's `malloc` does.
  static constexpr uint32_t MapMayGrow = 32;
  /// The address comes from one of AMD's buffer descriptors, and may be
  /// DroppedAccess or UnknownAccess.
  static constexpr uint32_t IsBuffer = 64;
  /// The array is local, so no other thread touches its shadow.
  static constexpr uint32_t IsPrivate = 128;
  /// The store never brings a secret.
  static constexpr uint32_t IsClean = 256;
  /// A store that changes the map calls a function to do so. That saves code
  /// and compile time in a module with very many stores.
  static constexpr uint32_t SharesColdPath = 512;
  /// With labels, the store adds nothing. Its covered bytes lose the labels
  /// that it does not bring.
  static constexpr uint32_t OnlyCleans = 1024;

  /// These suit an access of which nothing is known.
  static constexpr uint32_t Cautious = MayBeIdle | MayBeOnChip | MapMayGrow;
};

/// A thread has one register in which to note an access that misses its array.
/// This bit makes a store's note greater than any load's, since only the store
/// is a leak.
constexpr uint32_t MissedByStore = 1U << 31;

/// The most loads whose shadows one look-up serves.
constexpr uint32_t MaxSeries = 16;

constexpr uint64_t DroppedAccess = 0, UnknownAccess = 1;

/// The value that a store writes, padded with zeros.
using StoredWords = uint32_t __attribute__((vector_size(MaxAccessBytes)));

struct CopyFlags {
  /// A side that is not tracked is clean, and has no shadow to update.
  static constexpr uint32_t TracksTo = 1, TracksFrom = 2;
  /// The destination is reached through a pointer that is declared a sink.
  static constexpr uint32_t ToSink = 4;
};

/// A store has an event for each GuardKind. With labels it has one more, for a
/// secret that arrives where only others are allowed.
constexpr uint32_t LeakToOtherEvent = GuardKinds;
constexpr uint32_t storeEventCount(Layout Map) {
  return GuardKinds + (Map.HasLabels ? 1 : 0);
}

/// A long copy has a store's events, and then these.
struct CopyEvent {
  static constexpr uint32_t MissedStore = 0, MissedLoad = 1, Sink = 2;
};

} // namespace gputaint::abi

#endif
