//===- Bits.h - One bit for each byte of a range ----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_BITS_H
#define GPUTAINT_RUNTIME_HOST_BITS_H

#include <cstdint>
#include <functional>
#include <vector>

namespace gputaint {

struct ByteRange {
  uint64_t Begin, End;
  bool operator==(const ByteRange &) const = default;
};

/// Its words are laid out as the device's bitmaps are.
class Bits {
public:
  explicit Bits(uint64_t Size = 0, bool Value = false);

  uint64_t size() const { return Size; }
  /// Has a spare word at the end. Bits past size() are zero.
  uint32_t *words() { return Words.data(); }
  const uint32_t *words() const { return Words.data(); }

  bool test(uint64_t Index) const { return get(Index, 1) != 0; }
  uint64_t count() const;
  bool any() const;
  bool anyIn(ByteRange Range) const;
  /// From the first set bit to the last.
  ByteRange hull() const;
  /// Calls \p Visit for each run of set bits, in order. There can be too many
  /// to list.
  void forEachRange(const std::function<void(ByteRange)> &Visit) const;
  /// Returns at most \p Limit ranges that cover the set bits. If there are more
  /// runs than that, those that lie close together are joined.
  std::vector<ByteRange> ranges(uint64_t Limit = UINT64_MAX) const;
  bool operator==(const Bits &) const = default;

  void fill(uint64_t At, uint64_t Count, bool Value);
  /// ORs in \p Count bits of \p Other, from its bit \p From to this one's \p
  /// At.
  void merge(uint64_t At, const Bits &Other, uint64_t From, uint64_t Count);
  /// Clears the bits that are set in \p Other, which is as long.
  void subtract(const Bits &Other);
  Bits slice(uint64_t From, uint64_t Count) const;

private:
  uint32_t get(uint64_t At, uint32_t Count) const;

  uint64_t Size;
  std::vector<uint32_t> Words;
};

} // namespace gputaint

#endif
