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
#include "runtime/host/RangeMap.h"

#include <array>
#include <optional>
#include <set>
#include <span>

namespace gputaint {

/// The guard of one byte. The flags are those of abi::GuardWord, and ordinary
/// device memory has none.
struct Guard {
  bool Reported = false, StayClean = false, Withheld = false,
       StaySecret = false;
  abi::GuardKind Kind = abi::GuardKind::Unknown;

  bool operator==(const Guard &) const = default;
};

/// The guard of the bytes that are in no allocation.
constexpr Guard UnknownMemory{.Reported = true, .StayClean = true};

class Guards {
public:
  Guards();

  /// Whether the table has room for the patterns at the two ends of \p Range,
  /// and for \p Spare more.
  bool hasRoomFor(ByteRange Range, uint32_t Spare = 0) const;
  /// Pass std::nullopt to make the bytes unknown. If there is no room for a
  /// block's new pattern, the block keeps its old one.
  void assign(ByteRange Range, std::optional<Guard> New);

  Guard at(uint64_t Address) const;
  /// Has a bit for each byte of \p Range in which a secret is a finding.
  Bits reported(ByteRange Range) const;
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
  /// The indices of the patterns that the device does not have yet.
  std::set<uint32_t> NewPatterns;

private:
  using PatternKey = std::array<uint32_t, sizeof(abi::GuardPattern) / 4>;

  uint16_t uniformGuard(Guard Of) const;
  /// Returns the pattern's index with one more use, or 0 if there is no room.
  uint32_t intern(const abi::GuardPattern &Pattern);
  void release(uint16_t BlockGuard);
  void internUniform(Guard Of);
  void refreshBlock(uint64_t Block);

  RangeMap<Guard> Known;
  RangeSet Reporting;
  /// The guards of the blocks whose bytes are all alike. These are few, and
  /// their patterns are never released.
  std::vector<std::pair<Guard, uint16_t>> Uniform;
  /// The guards of the other blocks, by their first address.
  std::map<uint64_t, uint16_t> Mixed;

  std::vector<abi::GuardPattern> Patterns;
  std::vector<uint64_t> Uses;
  std::map<PatternKey, uint32_t> Indices;
  /// A pattern without a use stays in the table until its place is needed. It
  /// may be wanted again, and a running kernel may still be reading it.
  std::set<uint32_t> Unused;
};

} // namespace gputaint

#endif
