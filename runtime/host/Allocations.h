//===- Allocations.h - The memory that the program allocates ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ALLOCATIONS_H
#define GPUTAINT_RUNTIME_HOST_ALLOCATIONS_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

using AllocationList = std::vector<std::shared_ptr<Allocation>>;

/// Lists the allocations by address, and puts them on the map and takes them
/// off. Those that are outside the map have a list of their own.
class AllocationTable {
public:
  const AllocationsByAddress &tracked() const { return Tracked; }
  /// Finds the tracked allocation that holds all of a range.
  Location locate(const void *Pointer, uint64_t Size) const;
  Location locateOutside(const void *Pointer, uint64_t Size) const;
  bool overlaps(const void *Pointer, uint64_t Size) const;
  /// Finds an allocation in either list by its first byte.
  std::shared_ptr<Allocation> startingAt(uint64_t Address) const;
  /// Those of both lists, each once.
  AllocationList all() const;
  /// How much of the range lies in the mapping of its first byte, if another
  /// mapping follows. Otherwise all of it.
  uint64_t sizeInFirstMapping(const void *Pointer, uint64_t Size) const;
  /// Whether \p A can be seen to hold no secret without asking the device.
  static bool isKnownClean(Session &S, const Allocation &A);

  /// Returns false if the map has no room, and the allocation must be undone.
  /// \p In is the stream of an allocation that is made in one.
  bool add(Session &S, void *Pointer, uint64_t Size, Allocation::KindTy Kind,
           bool IsPooled = false, std::optional<Stream> In = std::nullopt);
  bool addVariable(Session &S, const std::shared_ptr<Allocation> &A);
  /// Puts the allocations on a map that is newer than they are.
  void attachAll(Session &S);

  /// Call this before the vendor frees \p Pointer. It waits as that will.
  /// If a capture forbids the free, it returns the allocation, which stays.
  std::shared_ptr<Allocation>
  free(Session &S, const void *Pointer,
       std::initializer_list<Allocation::KindTy> Kinds);
  /// Erases or reports what these hold, and forgets them. No work may still be
  /// using them. It may drop the lock.
  void remove(Session &S, const AllocationList &Going, bool DeviceWorks,
              StackDepot::Id FreedAt = StackDepot::None);
  /// Takes \p A off its list and off the map, and leaves its contents alone.
  void forget(Session &S, Allocation &A, bool IsClean = false);
  /// Takes \p A off its list only, if it is still there.
  void unlist(Session &S, const Allocation &A);

private:
  void list(Session &S, const std::shared_ptr<Allocation> &A);
  void forgetOverlapping(Session &S, const Allocation &New);

  AllocationsByAddress Tracked, Outside;
  uint64_t NextIndex = 0;
};

} // namespace gputaint

#endif
