//===- TaintBitmap.h - A bit, or a set of labels, for each byte -*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_TAINTBITMAP_H
#define GPUTAINT_RUNTIME_HOST_TAINTBITMAP_H

#include "common/abi/TaintWords.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace gputaint {

struct ByteRange {
  uint64_t Begin, End;
  bool operator==(const ByteRange &) const = default;
};

/// The host's copy of the taint of a range of bytes. It also serves as a plain
/// set of bytes, such as those that are allowed to receive secrets.
///
/// Its words are laid out as the device's bitmaps are: with one bit for each
/// byte, or with eight bits of labels. All positions and counts are in bytes of
/// the range, and a byte is "set" if any of its bits is.
///
/// Operations accept operands of different layouts. A single bit then becomes
/// abi::EveryLabel, so that an unnamed secret is never taken for a named one.
class TaintBitmap {
public:
  /// Makes a bitmap with one bit for each of \p Size bytes.
  explicit TaintBitmap(uint64_t Size = 0, bool Value = false);
  TaintBitmap(uint64_t Size, abi::Layout Map, abi::LabelSet Value = 0);

  uint64_t size() const { return Size; }
  abi::Layout layout() const { return Map; }
  /// Returns the raw words, for copies to and from the device. There is one
  /// spare word at the end, and the bits past size() must stay zero.
  uint32_t *words() { return Words.data(); }
  const uint32_t *words() const { return Words.data(); }

  bool test(uint64_t Index) const { return at(Index) != 0; }
  abi::LabelSet at(uint64_t Index) const;
  /// Returns the union of the labels of all bytes.
  abi::LabelSet joined() const;
  /// Returns the number of set bytes.
  uint64_t count() const;
  bool any() const;
  /// Whether every byte has exactly the labels \p Value.
  bool isAll(abi::LabelSet Value) const;
  bool anyIn(ByteRange Range) const;
  /// Returns the smallest range that covers all set bytes.
  ByteRange hull() const;
  /// Calls \p Visit for each run of set bytes, in order. Unlike ranges(), this
  /// needs no memory however many runs there are.
  void forEachRange(const std::function<void(ByteRange)> &Visit) const;
  /// Calls \p Visit for each run of set bytes in \p Range that have equal
  /// labels.
  void
  forEachRun(ByteRange Range,
             const std::function<void(ByteRange, abi::LabelSet)> &Visit) const;
  /// Returns at most \p Limit ranges that cover the set bytes. If there are
  /// more runs than that, those that lie close together are joined.
  std::vector<ByteRange> ranges(uint64_t Limit = UINT64_MAX) const;
  bool operator==(const TaintBitmap &) const = default;

  void fill(uint64_t At, uint64_t Count, bool Value) {
    assign({At, At + Count}, Value ? abi::EveryLabel : 0);
  }
  void assign(ByteRange Range, abi::LabelSet Value);
  /// ORs \p Count bytes of \p Other, starting at its byte \p From, into this
  /// bitmap at \p At. If only \p Other has labels, this bitmap changes to that
  /// layout.
  void merge(uint64_t At, const TaintBitmap &Other, uint64_t From,
             uint64_t Count);
  /// Clears the bytes that are set in \p Other, which must have the same size.
  void subtract(const TaintBitmap &Other);
  TaintBitmap slice(uint64_t From, uint64_t Count) const;
  TaintBitmap inLayout(abi::Layout Wanted) const;

private:
  /// Returns \p Count bits, at most 32, from the bit \p At on. This is the only
  /// function here that counts in bits and not in bytes.
  uint32_t get(uint64_t At, uint32_t Count) const;
  uint64_t bitsFor(uint64_t Bytes) const { return Bytes * Map.bitsPerByte(); }

  uint64_t Size;
  abi::Layout Map;
  std::vector<uint32_t> Words;
};

/// Collects runs of bytes into a list of bounded length that covers them all.
class RangeList {
public:
  /// Once there are more than \p Limit ranges, close neighbours are joined.
  explicit RangeList(uint64_t Limit) : Limit(Limit) {}

  /// \p Next must lie after all earlier runs.
  void add(ByteRange Next);

  std::vector<ByteRange> Ranges;

private:
  void append(ByteRange Next);

  uint64_t Limit;
  /// Runs with at most this many bytes between them are joined. The gap doubles
  /// whenever the list overflows.
  uint64_t MaxGap = 0;
};

} // namespace gputaint

#endif
