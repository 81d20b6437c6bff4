//===- RangeMap.h - A value for each of some byte ranges --------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_RANGEMAP_H
#define GPUTAINT_RUNTIME_HOST_RANGEMAP_H

#include "runtime/host/TaintBitmap.h"

#include <algorithm>
#include <map>

namespace gputaint {

/// Maps disjoint ranges to values. Neighbours with equal values become one.
template <typename T> class RangeMap {
public:
  bool empty() const { return Spans.empty(); }
  size_t size() const { return Spans.size(); }
  void clear() { Spans.clear(); }

  /// Returns null if no range holds \p Address.
  const T *find(uint64_t Address) const {
    auto Found = firstEndingAfter(Address);
    return Found != Spans.end() && Found->first <= Address
               ? &Found->second.Value
               : nullptr;
  }

  bool overlaps(ByteRange Range) const {
    auto Found = firstEndingAfter(Range.Begin);
    return Found != Spans.end() && Found->first < Range.End;
  }

  /// Calls \p Visit(Run, Value) for each run of \p Range that has a value.
  template <typename Fn> void forEach(ByteRange Range, Fn Visit) const {
    for (auto Each = firstEndingAfter(Range.Begin);
         Each != Spans.end() && Each->first < Range.End; ++Each)
      Visit(ByteRange{std::max(Each->first, Range.Begin),
                      std::min(Each->second.End, Range.End)},
            Each->second.Value);
  }
  template <typename Fn> void forEach(Fn Visit) const {
    forEach({0, UINT64_MAX}, Visit);
  }

  /// Returns the runs of \p Range that have no value.
  std::vector<ByteRange> gaps(ByteRange Range) const {
    std::vector<ByteRange> Found;
    uint64_t Next = Range.Begin;
    forEach(Range, [&](ByteRange Part, const T &) {
      if (Next < Part.Begin)
        Found.push_back({Next, Part.Begin});
      Next = Part.End;
    });
    if (Next < Range.End)
      Found.push_back({Next, Range.End});
    return Found;
  }

  void erase(ByteRange Range) {
    if (Range.Begin >= Range.End || !overlaps(Range))
      return;
    auto First = splitAt(Range.Begin);
    Spans.erase(First, splitAt(Range.End));
  }

  void assign(ByteRange Range, T Value) {
    if (Range.Begin >= Range.End)
      return;
    if (auto Same = Spans.find(Range.Begin);
        Same != Spans.end() && Same->second.End == Range.End) {
      Same->second.Value = std::move(Value);
      return joinNeighbours(Same);
    }
    erase(Range);
    joinNeighbours(
        Spans.emplace(Range.Begin, Span{Range.End, std::move(Value)}).first);
  }

  /// Gives each run of \p Range the value `Change(Old)`. Old is `T()` where
  /// there was no value.
  template <typename Fn> void update(ByteRange Range, Fn Change) {
    while (Range.Begin < Range.End) {
      auto Next = firstEndingAfter(Range.Begin);
      bool IsGap = Next == Spans.end() || Next->first > Range.Begin;
      uint64_t End = Range.End;
      if (Next != Spans.end())
        End = std::min(End, IsGap ? Next->first : Next->second.End);
      if (T New = Change(IsGap ? T() : Next->second.Value);
          IsGap || !(New == Next->second.Value))
        assign({Range.Begin, End}, std::move(New));
      Range.Begin = End;
    }
  }

private:
  struct Span {
    uint64_t End;
    T Value;
  };
  using SpanMap = std::map<uint64_t, Span>;

  SpanMap::const_iterator firstEndingAfter(uint64_t Address) const {
    auto After = Spans.upper_bound(Address);
    return After != Spans.begin() && std::prev(After)->second.End > Address
               ? std::prev(After)
               : After;
  }

  /// Splits the span that crosses \p Address, if there is one, and returns the
  /// first span that starts at or after that address.
  SpanMap::iterator splitAt(uint64_t Address) {
    auto After = Spans.lower_bound(Address);
    if (After == Spans.begin() || std::prev(After)->second.End <= Address)
      return After;
    Span &Cut = std::prev(After)->second;
    After = Spans.emplace_hint(After, Address, Cut);
    Cut.End = Address;
    return After;
  }

  void joinNeighbours(SpanMap::iterator Middle) {
    auto Join = [&](SpanMap::iterator Left) {
      auto Right = std::next(Left);
      if (Right == Spans.end() || Left->second.End != Right->first ||
          !(Left->second.Value == Right->second.Value))
        return;
      Left->second.End = Right->second.End;
      Spans.erase(Right);
    };
    Join(Middle);
    if (Middle != Spans.begin())
      Join(std::prev(Middle));
  }

  SpanMap Spans;
};

/// A set of bytes. Every value is true.
using RangeSet = RangeMap<bool>;

} // namespace gputaint

#endif
