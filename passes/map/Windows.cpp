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

/// An unaligned window takes two look-ups, so it pays only for more loads.
constexpr size_t LeastUnaligned = 3;

ArrayRef<Neighbour> within(ArrayRef<Neighbour> Sorted, uint64_t Bytes) {
  return Sorted.take_while([&](const Neighbour &Each) {
    return uint64_t(Each.End - Sorted.front().Begin) <= Bytes;
  });
}

/// Returns the first of \p Sorted, and those that can share its window.
ArrayRef<Neighbour> takeNeighbours(ArrayRef<Neighbour> Sorted,
                                   const Piece &First) {
  uint64_t Most = First.Where.Kind == Place::Global ? abi::BytesPerWord
                                                    : abi::MaxAccessBytes;
  Align Known =
      First.Where.isArray() ? alignmentInArray(First) : First.Alignment;
  ArrayRef<Neighbour> Aligned = within(Sorted, std::min(Most, Known.value())),
                      Unaligned = within(Sorted, Most);
  if (!First.Where.isArray() &&
      Unaligned.size() >= std::max(LeastUnaligned, 2 * Aligned.size() + 1))
    return Unaligned;
  return Aligned.empty() ? Sorted.take_front() : Aligned;
}

} // namespace

SmallVector<Window> findWindows(ArrayRef<Piece> Loads) {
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
      ArrayRef<Neighbour> Taken = takeNeighbours(Rest, Loads[Lowest.Load]);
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
