//===- Stale.h - Memory that its owner has not written ----------*- C++ -*-===//
//
// gputaint erases what a program leaves behind, and so hides the bug that reads
// it. The option `stale` asks whether the build without gputaint would leak.
// Once the process has had a secret, new memory holds the secret "stale memory"
// until it is written, whatever its bytes are.
//
// That applies to memory which only the device writes. The CPU's stores are not
// tracked, so pinned and managed memory would stay stale for ever.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_STALE_H
#define GPUTAINT_RUNTIME_HOST_STALE_H

#include "runtime/host/Naming.h"
#include "runtime/host/RangeMap.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Without the option, or before the first secret, these functions do nothing.
/// Those that return false have met a failed device.
class StaleMemory {
public:
  /// Call this at the first secret, and for each map that is made after it. It
  /// tells the modules the taint of their shared and local memory.
  bool start(Session &S);
  /// Adds the secret to what a launch may read, since only the device knows
  /// whether it has read shared or local memory before writing that.
  void addOnChip(Session &S, Provenance &Read) const;

  /// \p In is the stream of an allocation that is made in one.
  void onAllocate(Session &S, const std::shared_ptr<Allocation> &A,
                  std::optional<Stream> In = std::nullopt);
  /// A take has no stream, and the last owner's work may still be running. So
  /// bytes become stale as they are returned, and a take waits only to mark
  /// those that have not come back that way.
  bool onTake(Session &S, const std::shared_ptr<Allocation> &Part);
  bool onReturn(Session &S, const Allocation &Part, Stream In);
  /// A graph that returns \p Part is being launched.
  void onReplay(Session &S, const Allocation &Part) const;
  void forget(ByteRange Range) { Returned.erase(Range); }

  /// \name Stale bytes are no residue
  /// With a label of its own the secret is told apart exactly. Otherwise a byte
  /// is only stale if its provenance has no other secret.
  /// @{
  /// That label, or 0.
  abi::LabelSet ownLabel() const {
    return InGlobal.Label == abi::EveryLabel ? 0 : InGlobal.Label;
  }
  bool isOnlyStale(const Provenance &Of) const;
  /// Returns \p Taint, which is that of the bytes from \p Address on, without
  /// those that are only stale.
  TaintBitmap withoutStale(Session &S, uint64_t Address,
                           TaintBitmap Taint) const;
  /// Returns a few ranges that cover all of \p Range but for bytes which the
  /// host knows to be only stale.
  std::vector<ByteRange> rangesNotOnlyStale(Session &S, ByteRange Range) const;
  /// @}

private:
  bool appliesTo(Session &S, const Allocation &A) const;
  void addProvenance(Session &S, const Allocation &A) const;
  abi::Request marking(Session &S, const Allocation &A, ByteRange Range) const;

  /// These two have one name and one label, but routes tell them apart.
  Secret InGlobal, OnChip;
  /// The bytes that a return has made stale, and that have not been taken
  /// again.
  RangeSet Returned;
};

} // namespace gputaint

#endif
