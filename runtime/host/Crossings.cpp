//===- Crossings.cpp - Whose secret a kernel put in whose place -----------===//

#include "runtime/host/Crossings.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

using abi::EveryLabel;
using abi::LabelSet;

namespace {

/// The host reads no more of the map than this for one event.
constexpr uint64_t MaxBytesRead = 64 << 20;

using Places = std::vector<std::pair<ByteRange, Guard>>;

/// The foreign bytes of all places that allow the same labels.
struct Evidence {
  /// The distinct taints of those bytes.
  std::set<LabelSet> Taints;
  ByteRange Range{UINT64_MAX, 0};
  uint64_t Bytes = 0;
};

/// Finds the foreign bytes whose taint lies within \p Arrived, by the labels
/// that they allow. It finds none if it cannot read them all.
std::map<LabelSet, Evidence> search(Session &S, const Places &All,
                                    LabelSet Arrived) {
  std::map<LabelSet, Evidence> Found;
  uint64_t BytesRead = 0;
  for (auto [Part, Of] : All)
    while (Part.Begin < Part.End) {
      Location At =
          S->Allocations.locate(reinterpret_cast<void *>(Part.Begin), 1);
      uint64_t Size =
          At ? std::min(Part.End - Part.Begin, At.In->Size - At.Offset) : 0;
      std::optional Taint = At && (BytesRead += Size) <= MaxBytesRead
                                ? S->Map->readTaint(At, Size)
                                : std::nullopt;
      if (!Taint)
        return {};
      Taint->forEachRun({0, Size}, [&](ByteRange Run, LabelSet Own) {
        if ((Own & ~Arrived) != 0 || !abi::foreignLabels(Own, Of.Allowed))
          return;
        Evidence &Here = Found[Of.Allowed];
        Here.Taints.insert(Own);
        Here.Range = {std::min(Here.Range.Begin, Part.Begin + Run.Begin),
                      Part.Begin + Run.End};
        Here.Bytes += Run.End - Run.Begin;
      });
      Part.Begin += Size;
    }
  return Found;
}

/// Adds what an event would have seen of some evidence to \p Seen.
void join(abi::SeenLabels &Seen, LabelSet Allowed, const Evidence &Of) {
  Seen.Allowed |= Allowed;
  for (LabelSet Taint : Of.Taints) {
    Seen.Arrived |= Taint;
    Seen.Foreign |= abi::foreignLabels(Taint, Allowed);
  }
}

/// Stands for all that an event has counted, wherever that was.
PlacedCrossing ofWholeEvent(Session &S, abi::SeenLabels Seen,
                            const std::set<LabelSet> &Permitted,
                            const Provenance &From) {
  Names Allowed;
  for (LabelSet Each : Permitted)
    Allowed.merge(S->Labels.within(Each));
  if (Allowed.empty())
    Allowed = S->Labels.within(Seen.Allowed);
  if (!Seen.Arrived) {
    Seen = {EveryLabel, EveryLabel, 0, 0};
    if (Permitted.size() == 1)
      Seen.Foreign = abi::foreignLabels(EveryLabel, *Permitted.begin());
    return {naming::crossingOf(S, S->Provenances.namesOf(From), Seen, Allowed),
            {}};
  }
  Crossing Which = naming::crossingOf(S, naming::namesIn(S, Seen.Arrived, From),
                                      Seen, Allowed);
  if (Permitted.size() > 1)
    Which.Notes.emplace_back(
        "stands for several places, each of which allows some of these");
  return {std::move(Which), {}};
}

} // namespace

std::vector<PlacedCrossing> crossingsOf(Session &S, abi::SeenLabels Seen,
                                        std::optional<ByteRange> Range,
                                        const Provenance &From) {
  bool IsKnown = Seen.Arrived != 0;
  Places All = Range ? S->Map->guards().reserved(*Range) : Places();
  std::erase_if(All, [&](const auto &Each) {
    return !Each.second.Reported ||
           (IsKnown && (Each.second.Allowed & ~Seen.Allowed) != 0);
  });
  std::set<LabelSet> Permitted;
  for (const auto &[Part, Of] : All)
    Permitted.insert(Of.Allowed);

  std::map<LabelSet, Evidence> Found;
  if (!IsKnown || Permitted.size() > 1 || !S->Labels.areSingleBits())
    Found = search(S, All, IsKnown ? Seen.Arrived : EveryLabel);
  abi::SeenLabels Sum{};
  for (const auto &[Allowed, Of] : Found)
    join(Sum, Allowed, Of);
  // The bytes may have been withheld, or overwritten since.
  if (Found.empty() || (IsKnown && (Sum.Foreign != Seen.Foreign ||
                                    Sum.Allowed != Seen.Allowed))) {
    PlacedCrossing Whole = ofWholeEvent(S, Seen, Permitted, From);
    Whole.Range = Range;
    return {Whole};
  }

  std::vector<PlacedCrossing> Each;
  for (const auto &[Allowed, Of] : Found) {
    abi::SeenLabels Own{};
    join(Own, Allowed, Of);
    Names Arrived;
    for (LabelSet Taint : Of.Taints)
      Arrived.merge(naming::namesIn(S, Taint, From));
    Each.push_back(
        {naming::crossingOf(S, Arrived, Own, S->Labels.within(Allowed)),
         Of.Range, Of.Bytes});
  }
  return Each;
}

} // namespace gputaint
