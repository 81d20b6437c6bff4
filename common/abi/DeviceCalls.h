//===- DeviceCalls.h - The constants that DeviceCalls.def names -*- C++ -*-===//
//
// The flags, limits and event numbers that the pass passes to the functions of
// the device runtime, and that those functions interpret.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_DEVICECALLS_H
#define GPUTAINT_COMMON_ABI_DEVICECALLS_H

#include "common/abi/Events.h"
#include "common/abi/OnChip.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// What the pass knows about a load or store. The flags are constants at each
/// call, so inlining removes the code for every flag that an access lacks.
struct AccessFlags {
  /// Threads use volatile and atomic accesses to hand data to each other, and
  /// the taint must arrive with the data. These flags ask for a fence before
  /// the shadow is accessed, or after.
  static constexpr uint32_t FenceBefore = 1, FenceAfter = 2;
  /// The program's access bypasses the first-level cache, so the shadow access
  /// must do so too.
  static constexpr uint32_t Uncached = 4;
  /// The code may run before the process has a secret. The map may not exist
  /// then, so the access must check first.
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
  /// The stored value is never secret, so the store cannot leak.
  static constexpr uint32_t IsClean = 256;
  /// The store's cold path is a call to a function that all such stores share,
  /// and is not inlined. That saves code and compile time in a module with very
  /// many stores.
  static constexpr uint32_t SharesColdPath = 512;
  /// With labels, the store adds no labels. Each byte that it covers keeps only
  /// those of its labels that the stored value also has.
  static constexpr uint32_t OnlyCleans = 1024;

  /// The flags for an access about which the pass knows nothing.
  static constexpr uint32_t Cautious = MayBeIdle | MayBeOnChip | MapMayGrow;
};

/// A thread notes an access that misses its array in a single register, which
/// keeps the greatest note. A store's note has this bit, so that it wins over
/// any load's: only the store can have put a secret out of sight.
constexpr uint32_t MissedByStore = 1U << 31;

/// The most loads that one call of LoadSeries may cover.
constexpr uint32_t MaxSeries = 16;

/// With AccessFlags::IsBuffer, these two addresses have a special meaning. The
/// first stands for an access that is out of its buffer's range, which the
/// hardware drops. The second stands for one whose address cannot be worked
/// out.
constexpr uint64_t DroppedAccess = 0, UnknownAccess = 1;

/// The value that a store writes, padded with zeros.
using StoredWords = uint32_t __attribute__((vector_size(MaxAccessBytes)));

/// What the pass knows about a copy or fill; see Copy in DeviceCalls.def.
struct CopyFlags {
  /// These say which sides have a shadow. A source without one is clean, and a
  /// destination without one needs no update.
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

/// The events of a call to Copy start with the storeEventCount() events of a
/// store. Three more follow, and these are their positions among those three.
struct CopyEvent {
  static constexpr uint32_t MissedStore = 0, MissedLoad = 1, Sink = 2;
};

} // namespace gputaint::abi

#endif
