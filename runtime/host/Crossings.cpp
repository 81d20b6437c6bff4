//===- Crossings.cpp - Whose secret a kernel put in whose place -----------===//

#include "runtime/host/Crossings.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

using abi::EveryLabel;
using abi::LabelSet;

namespace {

/// The most bytes whose taint the host reads for one event.
constexpr uint64_t MaxBytesRead = 64 << 20;

using Places = std::vector<std::pair<ByteRange, Guard>>;

/// The foreign bytes found in all memory that allows one particular set of
/// labels.
struct Evidence {
  /// The distinct taints of those bytes.
  std::set<LabelSet> Taints;
  ByteRange Range{UINT64_MAX, 0};
  uint64_t Bytes = 0;
};

/// Reads the taint of the reserved ranges \p All, and returns the foreign bytes
/// whose labels lie within \p Arrived, grouped by the labels that they allow.
/// The result is empty unless all the ranges could be read.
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
      Taint->forEachRun({0, Size}, [&](ByteRange Run, LabelSet Labels) {
        if ((Labels & ~Arrived) != 0 || !abi::foreignLabels(Labels, Of.Allowed))
          return;
        Evidence &OfPlace = Found[Of.Allowed];
        OfPlace.Taints.insert(Labels);
        OfPlace.Range = {std::min(OfPlace.Range.Begin, Part.Begin + Run.Begin),
                         Part.Begin + Run.End};
        OfPlace.Bytes += Run.End - Run.Begin;
      });
      Part.Begin += Size;
    }
  return Found;
}

/// Adds to \p Seen the labels that an event would have recorded for the bytes
/// \p Of.
void join(abi::SeenLabels &Seen, LabelSet Allowed, const Evidence &Of) {
  Seen.Allowed |= Allowed;
  for (LabelSet Taint : Of.Taints) {
    Seen.Arrived |= Taint;
    Seen.Foreign |= abi::foreignLabels(Taint, Allowed);
  }
}

/// Returns one crossing for everything that an event has counted. This is the
/// fallback for when the map does not tell the places apart.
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
  // The map does not account for the event if the bytes were withheld, or have
  // been overwritten since.
  if (Found.empty() || (IsKnown && (Sum.Foreign != Seen.Foreign ||
                                    Sum.Allowed != Seen.Allowed))) {
    PlacedCrossing Whole = ofWholeEvent(S, Seen, Permitted, From);
    Whole.Range = Range;
    return {Whole};
  }

  std::vector<PlacedCrossing> Each;
  for (const auto &[Allowed, Of] : Found) {
    abi::SeenLabels SeenHere{};
    join(SeenHere, Allowed, Of);
    Names Arrived;
    for (LabelSet Taint : Of.Taints)
      Arrived.merge(naming::namesIn(S, Taint, From));
    Each.push_back(
        {naming::crossingOf(S, Arrived, SeenHere, S->Labels.within(Allowed)),
         Of.Range, Of.Bytes});
  }
  return Each;
}

} // namespace gputaint
