//===- Parts.h - The ranges that pools have handed out ----------*- C++ -*-===//
//
// A program's own pool divides one allocation among many buffers, and says so
// with gputaint_pool_take(). Each such buffer is a part, and reports name it. A
// part may be a pool itself, so the live parts form a tree. Any two of them are
// either disjoint, or one lies inside the other:
//
//    allocation  |----------------------------------------------|
//    depth 0       |--- weights ---|   |------ kv_cache ------|
//    depth 1                             |- req 1 -| |- req 2 -|
//
// The runtime often learns of a finding long after the work that made it. So it
// also remembers the parts that ended most recently, and when each was live.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PARTS_H
#define GPUTAINT_RUNTIME_HOST_PARTS_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Guards.h"

namespace gputaint {

/// Ranges that do not overlap, in order, each with its guard.
using GuardList = std::vector<std::pair<ByteRange, Guard>>;

/// One range that a pool has handed out. Its Begin is an address on the map.
struct Part : Allocation {
  /// A point in time on two clocks: ProvenanceMap's, which orders hops, and
  /// PendingWork's, which orders launches and copies.
  struct Moment {
    uint64_t Hops, Work;
  };
  using Clock = uint64_t Moment::*;
  static constexpr uint64_t Never = UINT64_MAX;

  bool isLive() const { return Ended.Hops == Never; }
  /// Whether the part was live at \p Time on the clock \p Which.
  bool wasLiveAt(Clock Which, uint64_t Time) const {
    return Taken.*Which < Time && Time <= Ended.*Which;
  }
  /// Calls \p Visit with this part, and with each live part inside it.
  void forEach(const std::function<void(Part &)> &Visit);

  Moment Taken{}, Ended{Never, Never};
  /// The guards that the part's bytes had when it was taken, which a return
  /// restores, and those that they had when it ended.
  GuardList OfPool, AtEnd;
  /// How many other parts enclose this one.
  unsigned Depth = 0;
  /// Whether a part inside this one has ever started at the same address, so
  /// that a return of that address is ambiguous.
  bool HasSharedStart = false;
  /// The live parts that lie directly in it, by their first address.
  std::map<uint64_t, std::shared_ptr<Part>> Inner;
};

using PartList = std::vector<std::shared_ptr<Part>>;

/// The tree of live parts, and the list of those that ended recently. All
/// ranges are addresses on the map. Look-ups among live parts take logarithmic
/// time.
class Parts {
public:
  static constexpr unsigned MaxDepth = 16;
  static constexpr size_t MaxRemembered = 1 << 14;

  /// Where a new part would go.
  struct Room {
    /// The innermost part that encloses the new range and is larger, or null.
    std::shared_ptr<Part> Outer;
    /// The parts directly inside Outer, or at the top level, that the new range
    /// overlaps.
    PartList Overlapped;
  };
  Room roomFor(ByteRange Range) const;
  /// Adds a live part. It must overlap no part except those that enclose it.
  void add(const std::shared_ptr<Part> &New);
  /// Ends a live part, and those inside it.
  void end(const std::shared_ptr<Part> &Old, Part::Moment Now);
  /// Calls \p Visit with each live part.
  void forEach(const std::function<void(Part &)> &Visit) const;

  /// \name Each returns the innermost part, or null if there is none.
  /// @{
  std::shared_ptr<Part> startingAt(uint64_t Address) const;
  std::shared_ptr<Part> holding(ByteRange Range) const;
  /// Finds the part that held \p Range at \p Time on the clock \p Which.
  std::shared_ptr<Part> heldAt(ByteRange Range, Part::Clock Which,
                               uint64_t Time) const;
  /// @}

  /// Returns the top-level parts that overlap \p Range.
  PartList outermostIn(ByteRange Range) const;

private:
  using Level = decltype(Part::Inner);

  /// Calls \p Visit with each live part that holds \p Range, outermost first.
  template <typename Fn> void forEachHolder(ByteRange Range, Fn Visit) const;
  void remember(const std::shared_ptr<Part> &Old, Part::Moment Now);

  Level Outermost;
  /// The parts that have ended, with the most recent first.
  std::deque<std::shared_ptr<Part>> Former;
};

/// Returns the host's guards for the allocated bytes of \p Range.
GuardList listGuards(const Guards &All, ByteRange Range);

} // namespace gputaint

#endif
