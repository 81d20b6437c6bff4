//===- Stale.h - Memory that its owner has not written ----------*- C++ -*-===//
//
// gputaint erases what a program leaves behind, and so hides the bug that reads
// it. The option `stale` finds such bugs, by asking whether the program would
// leak if it were built without gputaint. Once the process has had a secret,
// new memory holds a secret named "stale memory" until it is written, whatever
// its bytes are.
//
// Only memory that the device alone writes is treated so. The CPU's stores are
// not tracked, so pinned and managed memory would stay stale for ever.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_STALE_H
#define GPUTAINT_RUNTIME_HOST_STALE_H

#include "runtime/host/Naming.h"
#include "runtime/host/RangeMap.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Marks new memory as stale. Without the option, or before the first secret,
/// its functions do nothing. They return false if the device has failed.
class StaleMemory {
public:
  /// Creates the secret, and tells the modules to give it to their shared and
  /// local memory. Call this at the first secret, and for each map that is made
  /// later.
  bool start(Session &S);
  /// Adds stale shared and local memory to what a launch may \p Read. Only the
  /// device knows whether the launch really reads such memory before writing
  /// it.
  void addOnChip(Session &S, Provenance &Read) const;

  /// Marks a new allocation as stale. For a stream-ordered allocation, \p In is
  /// the stream.
  void onAllocate(Session &S, const std::shared_ptr<Allocation> &A,
                  std::optional<Stream> In = std::nullopt);
  /// Makes a part stale as its pool hands it out.
  ///
  /// A take has no stream, and the previous owner's work may still be running.
  /// So bytes become stale in the stream of their return, in onReturn(). A take
  /// only has to wait for the device, and mark them, if some did not come back
  /// that way.
  bool onTake(Session &S, const std::shared_ptr<Allocation> &Part);
  bool onReturn(Session &S, const Allocation &Part, Stream In);
  /// Updates the provenance of \p Part when a graph that returns it is
  /// launched.
  void onReplay(Session &S, const Allocation &Part) const;
  void forget(ByteRange Range) { Returned.erase(Range); }

  /// \name Stale bytes are no residue
  /// Memory that is freed unwritten holds no real secret, and must not be
  /// reported. If the stale secret has a label of its own, the taint tells
  /// exactly. Otherwise a byte is "only stale" if its provenance has no other
  /// secret.
  /// @{
  /// Returns the label of the stale secret, or 0 if it has none of its own.
  abi::LabelSet ownLabel() const {
    return InGlobal.Label == abi::EveryLabel ? 0 : InGlobal.Label;
  }
  bool isOnlyStale(const Provenance &Of) const;
  /// Returns \p Taint, whose first byte is at \p Address, with the bytes that
  /// are only stale cleaned.
  TaintBitmap withoutStale(Session &S, uint64_t Address,
                           TaintBitmap Taint) const;
  /// Returns a few ranges that cover \p Range, except for bytes which the host
  /// knows to be only stale.
  std::vector<ByteRange> rangesNotOnlyStale(Session &S, ByteRange Range) const;
  /// @}

private:
  bool appliesTo(Session &S, const Allocation &A) const;
  void addProvenance(Session &S, const Allocation &A) const;
  abi::Request marking(Session &S, const Allocation &A, ByteRange Range) const;

  /// The stale secret in global memory, and in shared and local memory. Both
  /// have one name and one label, but their routes start differently.
  Secret InGlobal, OnChip;
  /// The bytes that a return has made stale, and that have not been taken
  /// again.
  RangeSet Returned;
};

} // namespace gputaint

#endif
