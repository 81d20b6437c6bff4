//===- Guards.h - What a store must do at each address ----------*- C++ -*-===//
//
// A guard says what happens when a secret is stored in a byte: whether that is
// a finding, whether zeros arrive instead, and which labels are exempt.
//
// The host keeps the guard of each byte, as ranges. The device has only a
// 16-bit value for each guard block of 256 bytes, which selects a pattern from
// a shared table, and the pattern has the guards of the block's bytes:
//
//    host    |  ordinary  |        forbidden        | ordinary |   ranges
//    device  |   0   |   7   |   3   |   3   |   8   |   0   |     blocks
//                        ^                       ^
//                        a block with an edge in it needs its own pattern
//
// The class Guards computes the device's form from the host's. It does no work
// on the device. See common/abi/TaintMap.h for the layout there.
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
  /// The labels that gputaint_allow_only() has allowed in the byte.
  abi::LabelSet Allowed = 0;

  auto operator<=>(const Guard &) const = default;
};

/// The guard of the bytes that are in no allocation.
constexpr Guard UnknownMemory{.Reported = true, .StayClean = true};

class Guards {
public:
  explicit Guards(abi::Layout Map = abi::OneBit);

  /// Whether the table has room for the patterns that the two ends of \p Range
  /// may need, and for \p Spare more.
  bool hasRoomFor(ByteRange Range, uint32_t Spare = 0) const;
  /// Gives \p Range the guard \p New. Pass std::nullopt for bytes that are no
  /// longer in any allocation. If there is no room for a block's new pattern,
  /// the block keeps its old one, and this returns false.
  bool assign(ByteRange Range, std::optional<Guard> New);

  Guard at(uint64_t Address) const;
  Permissions permissions(ByteRange Range) const;
  /// Calls \p Visit(Piece, Guard) for each piece of \p Range that is in an
  /// allocation.
  template <typename Fn> void forEach(ByteRange Range, Fn Visit) const {
    GuardOfByte.forEach(Range, Visit);
  }
  /// Returns the pieces of \p Range that allow only some labels, each with its
  /// guard.
  std::vector<std::pair<ByteRange, Guard>> reserved(ByteRange Range) const;
  /// Returns the pieces of \p Range that are in no allocation.
  std::vector<ByteRange> gaps(ByteRange Range) const {
    return GuardOfByte.gaps(Range);
  }
  /// Whether a secret would be a finding in any allocated byte of \p Range.
  bool reportsIn(ByteRange Range) const {
    return ReportedBytes.overlaps(Range);
  }

  /// Fills \p Out with the device's values for consecutive blocks, of which the
  /// first starts at the address \p First.
  void encode(uint64_t First, std::span<uint16_t> Out) const;
  uint16_t unknownGuard() const { return uniformGuard(UnknownMemory); }

  /// Returns the table of patterns, up to the last that has ever been used.
  std::span<const abi::GuardPattern> patterns() const { return Patterns; }
  /// Returns the labels that each pattern's bytes allow. This is empty in a
  /// process without labels.
  std::span<const abi::AllowedLabels> allowedLabels() const { return Allowed; }
  /// The indices of the patterns that the device does not have yet.
  std::set<uint32_t> NewPatterns;

private:
  /// One entry of patterns(), together with that of allowedLabels().
  struct Pattern {
    void paint(uint64_t Begin, uint64_t End, Guard Of);

    abi::GuardPattern Flags{};
    abi::AllowedLabels Allowed{};
  };

  /// Returns the bytes by which equal patterns are recognised. They include the
  /// allowed labels only in a process with labels.
  std::string keyOf(const Pattern &Of) const;
  uint16_t uniformGuard(Guard Of) const { return UniformBlocks.at(Of); }
  /// Finds or adds a pattern, counts one more use of it, and returns its index.
  /// Returns 0 if the table is full.
  uint32_t intern(const Pattern &New);
  void release(uint16_t BlockGuard);
  void internUniform(Guard Of);
  bool refreshBlock(uint64_t Block);

  const abi::Layout Map;
  /// The guard of every byte that is in an allocation.
  RangeMap<Guard> GuardOfByte;
  RangeSet ReportedBytes;
  /// The device's value for a block whose bytes all have one guard. There are
  /// few such guards, and their patterns are never released.
  std::map<Guard, uint16_t> UniformBlocks;
  /// The device's value for each block that has several guards, by its address.
  std::map<uint64_t, uint16_t> MixedBlocks;

  std::vector<abi::GuardPattern> Patterns;
  std::vector<abi::AllowedLabels> Allowed;
  std::vector<uint64_t> Uses;
  std::map<std::string, uint32_t> Indices;
  /// The patterns that no block uses. Each stays in the table until its slot is
  /// needed, since it may be wanted again, and a running kernel may still be
  /// reading it.
  std::set<uint32_t> Unused;
};

} // namespace gputaint

#endif
