//===- Windows.cpp - Loads that can share a shadow access -----------------===//

#include "passes/map/Windows.h"

#include "common/abi/DeviceCalls.h"

using namespace llvm;

namespace gputaint {

namespace {

/// A load, and its distance from the address that it shares with others.
struct Neighbour {
  unsigned Load;
  int64_t Begin, End;
};

/// An unaligned window takes two look-ups, so it pays only for at least this
/// many loads.
constexpr size_t LeastUnaligned = 3;

ArrayRef<Neighbour> within(ArrayRef<Neighbour> Sorted, uint64_t Bytes) {
  return Sorted.take_while([&](const Neighbour &Each) {
    return uint64_t(Each.End - Sorted.front().Begin) <= Bytes;
  });
}

/// Returns the first of \p Sorted, and those that can share its window.
ArrayRef<Neighbour> takeNeighbours(ArrayRef<Neighbour> Sorted,
                                   const Piece &First, abi::Layout Map) {
  uint64_t Most = First.Where.Kind == Place::Global && !Map.HasLabels
                      ? abi::BytesPerWord
                      : abi::MaxAccessBytes;
  Align KnownAlignment =
      First.Where.isArray() ? alignmentInArray(First) : First.Alignment;
  ArrayRef<Neighbour> Aligned = within(Sorted,
                                       std::min(Most, KnownAlignment.value())),
                      Unaligned = within(Sorted, Most);
  if (!First.Where.isArray() &&
      Unaligned.size() >= std::max(LeastUnaligned, 2 * Aligned.size() + 1))
    return Unaligned;
  return Aligned.empty() ? Sorted.take_front() : Aligned;
}

} // namespace

void joinSeries(ArrayRef<Window *> Alike, abi::Layout Map) {
  // A series needs one look-up and a test for the end of its page, which
  // together cost as much as two look-ups.
  constexpr size_t LeastSeries = 3;
  constexpr int64_t MaxStride = 1 << 14;
  std::map<SplitAddress::Key, std::multimap<int64_t, Window *>> ByAddress;
  for (Window *Each : Alike)
    if (const Piece &Bytes = Each->Bytes; Bytes.Alignment >= Bytes.Size) {
      SplitAddress Address(Bytes.Pointer, Bytes.By->getDataLayout());
      ByAddress[Address.key()].emplace(Address.Offset + Bytes.Offset, Each);
    }
  for (const auto &ByOffset : make_second_range(ByAddress)) {
    SmallVector<std::pair<int64_t, Window *>> Sorted(ByOffset.begin(),
                                                     ByOffset.end());
    for (ArrayRef Rest(Sorted); Rest.size() >= LeastSeries;) {
      int64_t First = Rest[0].first, Stride = Rest[1].first - First,
              Next = First;
      auto Run = Rest.take_front(abi::MaxSeries).take_while([&](auto Each) {
        return Each.first == std::exchange(Next, Next + Stride);
      });
      // The stride must keep each window at the same position within a word of
      // the map as the first one.
      int64_t Period = Map.HasLabels
                           ? int64_t(PowerOf2Ceil(Rest[0].second->Bytes.Size))
                           : abi::BytesPerWord;
      if (Run.size() < LeastSeries || Stride > MaxStride ||
          Stride % Period != 0) {
        Rest = Rest.drop_front();
        continue;
      }
      // The windows are elements of one vector, in the order of their loads, so
      // the lowest address belongs to the earliest.
      auto [Offset, Earliest] = *min_element(Run, less_second());
      for (Window *Each : make_second_range(Run))
        Each->Count = 0;
      Earliest->Bytes.Offset -= Offset - First;
      Earliest->Count = Run.size();
      Earliest->Stride = Stride;
      Rest = Rest.drop_front(Run.size());
    }
  }
}

SmallVector<Window> findWindows(ArrayRef<Piece> Loads, abi::Layout Map) {
  std::map<SplitAddress::Key, SmallVector<Neighbour>> ByAddress;
  for (auto [Index, Load] : enumerate(Loads)) {
    SplitAddress Address(Load.Pointer, Load.By->getDataLayout());
    ByAddress[Address.key()].push_back(
        {unsigned(Index), Address.Offset, Address.Offset + Load.Size});
  }

  std::map<unsigned, Window> ByEarliest;
  for (SmallVector<Neighbour> &Near : make_second_range(ByAddress)) {
    sort(Near, [](Neighbour A, Neighbour B) {
      return std::tie(A.Begin, A.Load) < std::tie(B.Begin, B.Load);
    });
    for (ArrayRef<Neighbour> Rest = Near; !Rest.empty();) {
      const Neighbour &Lowest = Rest.front();
      ArrayRef<Neighbour> Taken = takeNeighbours(Rest, Loads[Lowest.Load], Map);
      const Neighbour &Earliest = *min_element(
          Taken, [](Neighbour A, Neighbour B) { return A.Load < B.Load; });
      Window New{Loads[Earliest.Load], {}};
      New.Bytes.Offset = Lowest.Begin - Earliest.Begin;
      New.Bytes.Alignment = Loads[Lowest.Load].Alignment;
      for (const Neighbour &Each : Taken) {
        New.Bytes.Size =
            std::max(New.Bytes.Size, unsigned(Each.End - Lowest.Begin));
        New.Members.push_back({Each.Load, unsigned(Each.Begin - Lowest.Begin)});
      }
      ByEarliest.try_emplace(Earliest.Load, std::move(New));
      Rest = Rest.drop_front(Taken.size());
    }
  }
  return to_vector(make_second_range(ByEarliest));
}

} // namespace gputaint
