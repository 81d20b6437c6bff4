//===- Parts.h - The ranges that pools have handed out ----------*- C++ -*-===//
//
// A program's own pool divides one allocation among many buffers. Reports name
// those parts. A part may be a pool itself, so the live ones form a tree, in
// which any two are either apart, or one lies inside the other.
//
// The runtime often learns of a finding long after the work that made it. So it
// also remembers the latest parts that have ended, and when each was live.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PARTS_H
#define GPUTAINT_RUNTIME_HOST_PARTS_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Guards.h"

namespace gputaint {

/// Ranges that do not overlap, in order, each with its guard.
using GuardList = std::vector<std::pair<ByteRange, Guard>>;

/// Its Begin is an address on the map.
struct Part : Allocation {
  /// A moment, by the clocks that give the times of hops and of pending work.
  struct Moment {
    uint64_t Hops, Work;
  };
  using Clock = uint64_t Moment::*;
  static constexpr uint64_t Never = UINT64_MAX;

  bool isLive() const { return Ended.Hops == Never; }
  /// Whether a hop, or work, that has this time came during its life.
  bool wasLiveAt(Clock Which, uint64_t Time) const {
    return Taken.*Which < Time && Time <= Ended.*Which;
  }
  /// Calls \p Visit with this part, and with each that lies in it.
  void forEach(const std::function<void(Part &)> &Visit);

  Moment Taken{}, Ended{Never, Never};
  /// The guards that its bytes had when it was taken, and when it ended.
  GuardList OfPool, AtEnd;
  /// How many parts it lies in.
  unsigned Depth = 0;
  /// Whether a part inside it has ever started at the same address.
  bool HasSharedStart = false;
  /// The live parts that lie directly in it, by their first address.
  std::map<uint64_t, std::shared_ptr<Part>> Inner;
};

using PartList = std::vector<std::shared_ptr<Part>>;

/// All ranges are on the map. Look-ups among live parts take logarithmic time.
class Parts {
public:
  static constexpr unsigned MaxDepth = 16;
  static constexpr size_t MaxRemembered = 1 << 14;

  /// Where a new part would go.
  struct Room {
    /// The innermost part that is larger and holds it, if any.
    std::shared_ptr<Part> Outer;
    /// The parts directly in that one which it overlaps.
    PartList Overlapped;
  };
  Room roomFor(ByteRange Range) const;
  /// \p New must overlap no part but those that it lies in.
  void add(const std::shared_ptr<Part> &New);
  /// Ends a live part, and those inside it.
  void end(const std::shared_ptr<Part> &Old, Part::Moment Now);
  /// Calls \p Visit with each live part.
  void forEach(const std::function<void(Part &)> &Visit) const;

  /// \name Each returns the innermost part, or null if there is none.
  /// @{
  std::shared_ptr<Part> startingAt(uint64_t Address) const;
  std::shared_ptr<Part> holding(ByteRange Range) const;
  /// Like holding(), at an earlier time.
  std::shared_ptr<Part> heldAt(ByteRange Range, Part::Clock Which,
                               uint64_t Time) const;
  /// @}

  /// The parts that overlap \p Range, and lie in no other.
  PartList outermostIn(ByteRange Range) const;

private:
  using Level = decltype(Part::Inner);

  /// Calls \p Visit with each live part that holds \p Range, outermost first.
  template <typename Fn> void forEachHolder(ByteRange Range, Fn Visit) const;
  void remember(const std::shared_ptr<Part> &Old, Part::Moment Now);

  Level Outermost;
  /// The one that ended last comes first.
  std::deque<std::shared_ptr<Part>> Former;
};

/// The guards that the host has for \p Range.
GuardList listGuards(const Guards &All, ByteRange Range);

} // namespace gputaint

#endif
