//===- ProvenanceMap.cpp - Which secrets may be in which bytes ------------===//

#include "runtime/host/ProvenanceMap.h"

namespace gputaint {
namespace {

/// Past this many ranges, neighbours are joined, which loses only precision.
constexpr size_t MaxRanges = 1 << 15;
/// A transfer with more rows than this is treated as one range that includes
/// the gaps between them.
constexpr uint64_t MaxRows = 256;
/// If an access's bounds pass the end of its allocation by at most this much,
/// it is assumed to overflow into the neighbours. If they pass it by more, the
/// bounds are assumed to be imprecise, and are clipped to the allocation.
constexpr uint64_t MaxOverflow = 64 << 10;

/// Returns \p R as a single row, if there are no gaps between its rows.
Rows joined(Rows R) {
  return R.Count > 1 && R.Pitch == R.Width ? Rows{R.Address, R.Width * R.Count}
                                           : R;
}

ByteRange rowOf(Rows R, uint64_t Index) {
  uint64_t Begin = R.Address + (Index * R.Pitch);
  return {Begin, Begin + R.Width};
}

/// Calls \p Visit for ranges that cover the rows.
template <typename Fn> void cover(Rows R, Fn Visit) {
  R = joined(R);
  if (R.Count > MaxRows)
    return Visit(R.span());
  for (uint64_t Index = 0; Index < R.Count; ++Index)
    Visit(rowOf(R, Index));
}

} // namespace

Provenance ProvenanceMap::ofSource(NodeId Source) {
  Provenance &Current = OfSources[Source];
  if (!Current) {
    Current = Provenance::ofSource(Source, Sources.size(), ++Clock);
    Sources.push_back(Source);
    AllSources |= Current;
  }
  return Current;
}

const std::shared_ptr<Allocation> *
ProvenanceMap::allocationAt(uint64_t Address) const {
  auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return nullptr;
  const auto &[Begin, A] = *std::prev(After);
  return Address - Begin < A->Size ? &A : nullptr;
}

std::shared_ptr<Allocation>
ProvenanceMap::bufferOf(const std::shared_ptr<Allocation> &In,
                        ByteRange Range) const {
  std::shared_ptr Holder = In->HasParts ? OfPools.holding(Range) : nullptr;
  return Holder ? Holder : In;
}

template <typename Fn> void ProvenanceMap::forEach(ByteRange Range, Fn Visit) {
  if (Scattered && allocationAt(Range.Begin))
    for (ByteRange Gap : HasScattered.gaps(Range)) {
      merge(Gap, Scattered);
      HasScattered.assign(Gap, true);
    }
  ByRange.forEach(Range, Visit);
}

Provenance ProvenanceMap::of(Rows Bytes) {
  Provenance All;
  cover(Bytes, [&](ByteRange Row) {
    forEach(Row, [&](ByteRange, const Provenance &Part) { All |= Part; });
  });
  return All;
}

Provenance ProvenanceMap::of(uint64_t Address, const TaintBitmap &Chosen) {
  Provenance All;
  forEach({Address, Address + Chosen.size()},
          [&](ByteRange Part, const Provenance &Current) {
            if (Chosen.anyIn({Part.Begin - Address, Part.End - Address}))
              All |= Current;
          });
  return All;
}

Provenance ProvenanceMap::ofEverything() {
  if (!Everything) {
    Provenance All;
    ByRange.forEach([&](ByteRange Part, const Provenance &Current) {
      auto Next = Allocations.lower_bound(Part.Begin);
      if (allocationAt(Part.Begin) ||
          (Next != Allocations.end() && Next->first < Part.End))
        All |= Current;
    });
    Everything = All;
  }
  return *Everything | Scattered;
}

std::vector<std::pair<ByteRange, Provenance>>
ProvenanceMap::runsOf(ByteRange Range) {
  std::vector<std::pair<ByteRange, Provenance>> Parts;
  uint64_t Next = Range.Begin;
  auto AddGap = [&](uint64_t End) {
    if (Next < End)
      Parts.emplace_back(ByteRange{Next, End}, Provenance());
  };
  forEach(Range, [&](ByteRange Part, const Provenance &Current) {
    AddGap(Part.Begin);
    Parts.emplace_back(Part, Current);
    Next = Part.End;
  });
  AddGap(Range.End);
  return Parts;
}

Names ProvenanceMap::namesOf(const Provenance &Some) const {
  Names All;
  for (uint32_t Number : Some.secrets())
    All.insert(Diagram.node(Sources[Number]).Name);
  return All;
}

Provenance ProvenanceMap::narrowed(const Provenance &All,
                                   const Names &Wanted) const {
  return All.only(Sources, [&](NodeId Source) {
    return Wanted.contains(Diagram.node(Source).Name);
  });
}

void ProvenanceMap::forget(const std::string &Name, const RangeSet &Left) {
  auto Without = [&](const Provenance &Old) {
    return Old.only(Sources, [&](NodeId Source) {
      return Diagram.node(Source).Name != Name;
    });
  };
  std::vector<std::pair<ByteRange, Provenance>> Changes;
  Provenance Before, After;
  ByRange.forEach([&](ByteRange Part, const Provenance &Current) {
    if (Current != Before)
      After = Without(Before = Current);
    if (After != Current)
      for (ByteRange Gap : Left.gaps(Part))
        Changes.emplace_back(Gap, After);
  });
  // assign() is not used here. It would mark these ranges as overwritten, and
  // they would then miss the secrets in Scattered.
  for (const auto &[Part, New] : Changes)
    New ? ByRange.assign(Part, New) : ByRange.erase(Part);
  Scattered = Without(Scattered);
  Everything.reset();
  limitSize();
}

void ProvenanceMap::assign(ByteRange Range, const Provenance &New) {
  if (New || ByRange.overlaps(Range))
    Everything.reset();
  if (New)
    ByRange.assign(Range, New);
  else
    ByRange.erase(Range);
  if (Scattered)
    HasScattered.assign(Range, true);
  limitSize();
}

void ProvenanceMap::merge(ByteRange Range, const Provenance &New) {
  if (Everything && allocationAt(Range.Begin))
    *Everything |= New;
  // Reuse the last result for an equal input, so that neighbours which shared a
  // provenance still do, and can be joined.
  Provenance Before, After = New;
  ByRange.update(Range, [&](const Provenance &Old) {
    if (Old != Before)
      After = (Before = Old) | New;
    return After;
  });
}

void ProvenanceMap::limitSize() {
  if (HasScattered.size() > MaxRanges)
    HasScattered.clear();
  if (ByRange.size() <= MaxRanges)
    return;
  // The closest neighbours are joined first.
  for (uint64_t MaxGap = 0; ByRange.size() > MaxRanges / 4 * 3;
       MaxGap = (MaxGap << 4) + 15) {
    RangeMap<Provenance> Coarser;
    ByteRange Left{};
    Provenance OfLeft;
    ByRange.forEach([&](ByteRange Part, const Provenance &Current) {
      if (OfLeft && Part.Begin - Left.End <= MaxGap) {
        Coarser.assign({Left.Begin, Part.End}, OfLeft | Current);
        OfLeft = {};
        return;
      }
      Coarser.assign(Part, Current);
      Left = Part;
      OfLeft = Current;
    });
    ByRange = std::move(Coarser);
  }
}

void ProvenanceMap::clear(Rows Bytes) {
  if (joined(Bytes).Count <= MaxRows)
    cover(Bytes, [&](ByteRange Row) { assign(Row, {}); });
}

Hop ProvenanceMap::hopInto(ByteRange Range, Hop::KindTy How,
                           StackDepot::Id Where) {
  const std::shared_ptr<Allocation> *Into = allocationAt(Range.Begin);
  return {.Kind = How,
          .Where = Where,
          .Into = Into ? bufferOf(*Into, Range) : nullptr,
          .Range = Range,
          .Time = ++Clock};
}

void ProvenanceMap::addEdges(const Provenance &From, const Hop &Next) {
  if (!Next.Into)
    return;
  for (const Trail &Each : From.trails())
    Diagram.connect(nodeOf(*Each), Next.Into->Node,
                    {Next.Kind == Hop::Marked ? ReportDiagram::Edge::Marked
                                              : ReportDiagram::Edge::Copied,
                     Next.Where});
}

void ProvenanceMap::add(Rows To, const Provenance &New, Hop::KindTy How,
                        StackDepot::Id Where) {
  if (!New)
    return;
  Hop Next = hopInto(To.span(), How, Where);
  addEdges(New, Next);
  // A mark on host memory is where a route starts, and no step of it.
  Provenance After = How == Hop::Marked && !Next.Into ? New : New.then(Next);
  cover(To, [&](ByteRange Row) { merge(Row, After); });
  limitSize();
}

void ProvenanceMap::copy(Rows To, Rows From, StackDepot::Id Where) {
  if (joined(To).Count == 1 && joined(From).Count == 1) {
    To = joined(To);
    From = joined(From);
  }
  if (To.Count > MaxRows) {
    Provenance All = of(From);
    clear(To);
    return add(To, All, Hop::Copied, Where);
  }
  Hop Next = hopInto(To.span(), Hop::Copied, Where);
  if (To.Count == 1)
    Next.ToSource = From.Address - To.Address;
  // The source is read completely before anything is replaced, as the two sides
  // may overlap.
  std::vector<std::pair<ByteRange, Provenance>> Arriving;
  Provenance Before, After;
  for (uint64_t Index = 0; Index < To.Count; ++Index) {
    uint64_t Shift = rowOf(To, Index).Begin - rowOf(From, Index).Begin;
    forEach(rowOf(From, Index), [&](ByteRange Part, const Provenance &Current) {
      if (Current != Before) {
        After = (Before = Current).then(Next);
        addEdges(Current, Next);
      }
      Arriving.emplace_back(ByteRange{Part.Begin + Shift, Part.End + Shift},
                            After);
    });
  }
  clear(To);
  for (const auto &[Part, New] : Arriving)
    assign(Part, New);
}

void ProvenanceMap::move(uint64_t To, ByteRange From) {
  std::vector<std::pair<ByteRange, Provenance>> Parts;
  forEach(From, [&](ByteRange Part, const Provenance &Current) {
    Parts.emplace_back(Part, Current);
  });
  assign(From, {});
  assign({To, To + (From.End - From.Begin)}, {});
  for (const auto &[Part, Current] : Parts)
    assign({To + (Part.Begin - From.Begin), To + (Part.End - From.Begin)},
           Current);
}

/// Returns the bytes that an access is assumed to reach, or std::nullopt if it
/// may be anywhere.
std::optional<ByteRange>
ProvenanceMap::plausibleRange(const Footprint::AccessRange &R) const {
  if (!R.Base)
    return std::nullopt;
  const std::shared_ptr<Allocation> *Home = allocationAt(*R.Base);
  if (!Home)
    Home = allocationAt(*R.Base - 1);
  // A pointer that is in no allocation may point into the heap, or the program
  // may have offset it so that only pointer plus index is in a buffer.
  constexpr uint64_t MaxBounded = uint64_t(1) << 31;
  ByteRange Range = R.Range;
  if (!Home)
    return HeapNode || Range.End - Range.Begin > MaxBounded
               ? std::nullopt
               : std::optional(Range);

  // Adjacent mappings count as one buffer, since a pool may grow by mapping.
  ByteRange Buffer = (*Home)->rangeOnMap();
  auto IsMapped = [&](uint64_t Address) {
    const std::shared_ptr<Allocation> *Next =
        (*Home)->Kind == Allocation::Mapped ? allocationAt(Address) : nullptr;
    return Next && (*Next)->Kind == Allocation::Mapped ? Next->get() : nullptr;
  };
  while (Allocation *Next =
             Range.End > Buffer.End ? IsMapped(Buffer.End) : nullptr)
    Buffer.End += Next->Size;
  while (Allocation *Next =
             Range.Begin < Buffer.Begin ? IsMapped(Buffer.Begin - 1) : nullptr)
    Buffer.Begin -= Next->Size;
  if (Range.End <= Buffer.Begin || Range.Begin >= Buffer.End)
    return Range;
  if (Range.Begin + MaxOverflow < Buffer.Begin)
    Range.Begin = Buffer.Begin;
  if (Range.End > Buffer.End + MaxOverflow)
    Range.End = Buffer.End;
  return Range;
}

bool ProvenanceMap::findPieces(std::span<const Footprint::AccessRange> All) {
  bool IsAnywhere = false;
  Pieces.clear();
  for (const Footprint::AccessRange &R : All) {
    std::optional Range = plausibleRange(R);
    if (!Range) {
      IsAnywhere = true;
      continue;
    }
    auto Each = Allocations.upper_bound(Range->Begin);
    if (Each != Allocations.begin())
      --Each;
    for (; Each != Allocations.end() && Each->first < Range->End; ++Each) {
      ByteRange OfAllocation = Each->second->rangeOnMap();
      ByteRange Part{std::max(OfAllocation.Begin, Range->Begin),
                     std::min(OfAllocation.End, Range->End)};
      if (Each->first == OfAllocation.Begin && Part.Begin < Part.End)
        Pieces.push_back(
            {&Each->second, Part, R.Index, bufferOf(Each->second, Part)});
    }
  }
  // Pieces that touch are joined.
  std::ranges::sort(Pieces, {}, [](const Piece &P) { return P.Range.Begin; });
  size_t Kept = 0;
  for (const Piece &Next : Pieces)
    if (Piece *Last = Kept ? &Pieces[Kept - 1] : nullptr;
        Last && Last->In == Next.In && Last->Buffer == Next.Buffer &&
        Next.Range.Begin <= Last->Range.End)
      Last->Range.End = std::max(Last->Range.End, Next.Range.End);
    else
      Pieces[Kept++] = Next;
  Pieces.resize(Kept);
  return IsAnywhere;
}

ProvenanceMap::Inputs ProvenanceMap::inputsOf(const Footprint &Launch) {
  Inputs Read;
  InputNodes = Launch.Kernel->DeclaredSecrets;
  for (NodeId Declared : InputNodes)
    Read.Secrets |= ofSource(Declared);
  if (findPieces(Launch.Reads)) {
    Read.Secrets |= ofEverything();
    for (const Trail &Each : Read.Secrets.trails())
      InputNodes.push_back(nodeOf(*Each));
  }
  for (const Piece &Each : Pieces)
    forEach(Each.Range, [&](ByteRange, const Provenance &Part) {
      Read.Secrets |= Part;
      auto AddInput = [&](NodeId Buffer) {
        if (InputNodes.empty() || InputNodes.back() != Buffer)
          InputNodes.push_back(Buffer);
      };
      // In a pool, the secret may be in the node of a part, which only the
      // trail's last hop knows.
      if (!(*Each.In)->HasParts)
        AddInput((*Each.In)->Node);
      else
        for (const Trail &Last : Part.trails())
          AddInput(nodeOf(*Last));
    });
  std::ranges::sort(InputNodes);
  InputNodes.erase(std::ranges::unique(InputNodes).begin(), InputNodes.end());
  if (Read.Secrets)
    Read.Node = Diagram.kernel(Launch.Kernel->Name, InputNodes);
  return Read;
}

std::vector<std::pair<Location, uint64_t>>
ProvenanceMap::writtenBy(const Footprint &Launch) {
  findPieces(Launch.Writes);
  std::vector<std::pair<Location, uint64_t>> All;
  All.reserve(Pieces.size());
  for (const auto &[In, Range, Access, Buffer] : Pieces)
    All.emplace_back(Location{*In, Range.Begin - (*In)->rangeOnMap().Begin},
                     Range.End - Range.Begin);
  return All;
}

void ProvenanceMap::store(const std::shared_ptr<const Footprint> &Launch,
                          const Inputs &Read) {
  if (!Read.Secrets)
    return;
  Hop Next{.Kind = Hop::Stored, .Launch = Launch, .Time = ++Clock};
  if (findPieces(Launch->Writes)) {
    Scattered |= Read.Secrets.then(Next);
    HasScattered.clear();
    Diagram.connect(Read.Node, HeapNode, {ReportDiagram::Edge::Stored});
  }
  for (const Piece &Each : Pieces) {
    Next.Into = Each.Buffer;
    Next.Range = Each.Range;
    merge(Each.Range, Read.Secrets.then(Next));
    Diagram.connect(
        Read.Node, Next.Into->Node,
        {ReportDiagram::Edge::Stored, Launch->Kernel->Places[Each.Access]});
  }
  limitSize();
}

} // namespace gputaint
