//===- Guards.h - What a store must do at each address ----------*- C++ -*-===//
//
// The host knows the guard of each byte. The device knows one for each block,
// which is the index of a pattern; see TaintMap.h. This class turns the one
// into the other, and does no work on the device.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_GUARDS_H
#define GPUTAINT_RUNTIME_HOST_GUARDS_H

#include "common/abi/TaintMap.h"
#include "runtime/host/Permissions.h"
#include "runtime/host/RangeMap.h"

#include <optional>
#include <set>
#include <span>
#include <string>

namespace gputaint {

/// The guard of one byte. The flags are those of abi::GuardWord, and ordinary
/// device memory has none.
struct Guard {
  bool Reported = false, StayClean = false, Withheld = false,
       StaySecret = false;
  abi::GuardKind Kind = abi::GuardKind::Unknown;
  /// The labels that gputaint_allow_only() has named for it.
  abi::LabelSet Allowed = 0;

  auto operator<=>(const Guard &) const = default;
};

/// The guard of the bytes that are in no allocation.
constexpr Guard UnknownMemory{.Reported = true, .StayClean = true};

class Guards {
public:
  explicit Guards(abi::Layout Map = abi::OneBit);

  /// Whether the table has room for the patterns at the two ends of \p Range,
  /// and for \p Spare more.
  bool hasRoomFor(ByteRange Range, uint32_t Spare = 0) const;
  /// Pass std::nullopt to make the bytes unknown. If there is no room for a
  /// block's new pattern, the block keeps its old one, and this returns false.
  bool assign(ByteRange Range, std::optional<Guard> New);

  Guard at(uint64_t Address) const;
  Permissions permissions(ByteRange Range) const;
  /// Calls \p Visit(Part, Guard) for the parts of \p Range that are known.
  template <typename Fn> void forEach(ByteRange Range, Fn Visit) const {
    Known.forEach(Range, Visit);
  }
  /// The parts of \p Range that allow only some labels, each with its guard.
  std::vector<std::pair<ByteRange, Guard>> reserved(ByteRange Range) const;
  /// The parts of \p Range that are in no allocation.
  std::vector<ByteRange> gaps(ByteRange Range) const {
    return Known.gaps(Range);
  }
  /// Whether an allocation in \p Range has reported bytes.
  bool reportsIn(ByteRange Range) const { return Reporting.overlaps(Range); }

  /// Fills \p Out with the guards of the blocks from the address \p First on.
  void encode(uint64_t First, std::span<uint16_t> Out) const;
  uint16_t unknownGuard() const { return uniformGuard(UnknownMemory); }

  /// The table of patterns, as far as it is in use.
  std::span<const abi::GuardPattern> patterns() const { return Patterns; }
  /// With labels, the table that has the same indices. Otherwise it is empty.
  std::span<const abi::AllowedLabels> allowedLabels() const { return Allowed; }
  /// The indices of the patterns that the device does not have yet.
  std::set<uint32_t> NewPatterns;

private:
  /// What both tables hold for a block.
  struct Pattern {
    void paint(uint64_t Begin, uint64_t End, Guard Of);

    abi::GuardPattern Flags{};
    abi::AllowedLabels Allowed{};
  };

  /// The bytes of a pattern that matter in this layout.
  std::string keyOf(const Pattern &Of) const;
  uint16_t uniformGuard(Guard Of) const { return Uniform.at(Of); }
  /// Returns the pattern's index with one more use, or 0 if there is no room.
  uint32_t intern(const Pattern &New);
  void release(uint16_t BlockGuard);
  void internUniform(Guard Of);
  bool refreshBlock(uint64_t Block);

  const abi::Layout Map;
  RangeMap<Guard> Known;
  RangeSet Reporting;
  /// The guards of the blocks whose bytes are all alike. These are few, and
  /// their patterns are never released.
  std::map<Guard, uint16_t> Uniform;
  /// The guards of the other blocks, by their first address.
  std::map<uint64_t, uint16_t> Mixed;

  std::vector<abi::GuardPattern> Patterns;
  std::vector<abi::AllowedLabels> Allowed;
  std::vector<uint64_t> Uses;
  std::map<std::string, uint32_t> Indices;
  /// A pattern without a use stays in the table until its place is needed. It
  /// may be wanted again, and a running kernel may still be reading it.
  std::set<uint32_t> Unused;
};

} // namespace gputaint

#endif
