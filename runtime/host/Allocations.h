//===- Allocations.h - The memory that the program allocates ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ALLOCATIONS_H
#define GPUTAINT_RUNTIME_HOST_ALLOCATIONS_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

using AllocationList = std::vector<std::shared_ptr<Allocation>>;

/// Knows every live allocation by its address, puts new ones on the taint map,
/// and has old ones erased before it takes them off.
///
/// There are two lists. The tracked allocations are those that the map covers,
/// or would cover if the process had a map. The outside ones belong to contexts
/// that cannot reach the map, and are listed so that they are still erased.
class AllocationTable {
public:
  const AllocationsByAddress &tracked() const { return Tracked; }
  /// Finds the tracked allocation that holds all of a range.
  Location locate(const void *Pointer, uint64_t Size) const;
  /// Finds the outside allocation that holds all of a range.
  Location locateOutside(const void *Pointer, uint64_t Size) const;
  /// Whether any byte of the range is in a tracked allocation.
  bool overlaps(const void *Pointer, uint64_t Size) const;
  /// Finds an allocation in either list by its first byte.
  std::shared_ptr<Allocation> startingAt(uint64_t Address) const;
  /// Returns the allocations of both lists, each once.
  AllocationList all() const;
  /// A range may run from one mapping (cuMemMap) into the next, and each
  /// mapping is an allocation. Returns how many of its bytes lie in the first
  /// mapping, or \p Size if the range does not continue into another
  /// allocation.
  uint64_t sizeInFirstMapping(const void *Pointer, uint64_t Size) const;
  /// Whether the host can tell that \p A holds no secret, without reading the
  /// taint map.
  static bool isKnownClean(Session &S, const Allocation &A);

  /// Records memory that the vendor has just allocated. Returns false if there
  /// is no room for its taint, and the caller must then free it. For a
  /// stream-ordered allocation, \p In is the stream.
  bool add(Session &S, void *Pointer, uint64_t Size, Allocation::KindTy Kind,
           bool IsPooled = false, std::optional<Stream> In = std::nullopt);
  /// Records a module's variable. Returns false, and reports that, if it could
  /// not be put on the map.
  bool addVariable(Session &S, const std::shared_ptr<Allocation> &A);
  /// Puts the existing allocations on a map that has just been created.
  void attachAll(Session &S);

  /// Erases and forgets the allocation at \p Pointer if it is of one of
  /// \p Kinds. Call this before the vendor's free. It waits for the context, as
  /// that free is about to.
  ///
  /// Normally returns null. If the vendor refuses the wait because of a stream
  /// capture, this leaves the allocation as it is and returns it.
  std::shared_ptr<Allocation>
  free(Session &S, const void *Pointer,
       std::initializer_list<Allocation::KindTy> Kinds);
  /// Erases or reports the secrets in the allocations \p Removed, and forgets
  /// them. No work may still be using them. Pass false for \p DeviceWorks if
  /// the wait for that work failed. This may drop the lock.
  void remove(Session &S, const AllocationList &Removed, bool DeviceWorks,
              StackDepot::Id FreedAt = StackDepot::None);
  /// Takes \p A off its list and off the map, and leaves its contents alone.
  /// Pass \p IsClean if its taint is already clear, which saves cleaning it.
  void forget(Session &S, Allocation &A, bool IsClean = false);
  /// Takes \p A off its list, if it is still there, but leaves it on the map.
  void unlist(Session &S, const Allocation &A);

private:
  void list(Session &S, const std::shared_ptr<Allocation> &A);
  void forgetOverlapping(Session &S, const Allocation &New);

  AllocationsByAddress Tracked, Outside;
  uint64_t NextIndex = 0;
};

} // namespace gputaint

#endif
