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

/// The taint of a range of bytes, or a choice of some of them. Its words are
/// laid out as the device's bitmaps are, with one bit or with eight for each
/// byte. All positions and counts are in bytes of the range, and a byte is
/// "set" if any of its bits is.
///
/// The two layouts can be mixed. A single bit then stands for abi::EveryLabel,
/// so that no secret passes for one that it is not.
class TaintBitmap {
public:
  /// Has one bit for each byte.
  explicit TaintBitmap(uint64_t Size = 0, bool Value = false);
  TaintBitmap(uint64_t Size, abi::Layout Map, abi::LabelSet Value = 0);

  uint64_t size() const { return Size; }
  abi::Layout layout() const { return Map; }
  /// Has a spare word at the end. Bits past size() are zero.
  uint32_t *words() { return Words.data(); }
  const uint32_t *words() const { return Words.data(); }

  bool test(uint64_t Index) const { return at(Index) != 0; }
  abi::LabelSet at(uint64_t Index) const;
  /// The labels of all bytes together.
  abi::LabelSet joined() const;
  uint64_t count() const;
  bool any() const;
  /// Whether every byte has just these labels.
  bool isAll(abi::LabelSet Value) const;
  bool anyIn(ByteRange Range) const;
  /// From the first set byte to the last.
  ByteRange hull() const;
  /// Calls \p Visit for each run of set bytes, in order. There can be too many
  /// to list.
  void forEachRange(const std::function<void(ByteRange)> &Visit) const;
  /// Likewise for a part of the range, but a run ends where the labels change.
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
  /// ORs in \p Count bytes of \p Other, from its byte \p From to this one's
  /// \p At. If \p Other has labels, this has them afterwards.
  void merge(uint64_t At, const TaintBitmap &Other, uint64_t From,
             uint64_t Count);
  /// Clears the bytes that are set in \p Other, which is as long.
  void subtract(const TaintBitmap &Other);
  TaintBitmap slice(uint64_t From, uint64_t Count) const;
  TaintBitmap inLayout(abi::Layout Wanted) const;

private:
  /// Unlike the rest, this counts in bits.
  uint32_t get(uint64_t At, uint32_t Count) const;
  uint64_t bitsFor(uint64_t Bytes) const { return Bytes * Map.bitsPerByte(); }

  uint64_t Size;
  abi::Layout Map;
  std::vector<uint32_t> Words;
};

/// Makes a short list of ranges that cover a series of runs.
class RangeList {
public:
  /// Past \p Limit ranges, those that lie close together are joined.
  explicit RangeList(uint64_t Limit) : Limit(Limit) {}

  /// \p Next must lie after all earlier runs.
  void add(ByteRange Next);

  std::vector<ByteRange> Ranges;

private:
  void append(ByteRange Next);

  uint64_t Limit;
  /// Runs with no more than this between them are joined. It doubles whenever
  /// the list is full.
  uint64_t MaxGap = 0;
};

} // namespace gputaint

#endif
