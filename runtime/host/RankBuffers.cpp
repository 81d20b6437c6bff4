//===- RankBuffers.cpp - Finds the memory that a call sends or receives ---===//

#include "runtime/host/Ranks.h"
#include "runtime/host/Runtime.h"

namespace gputaint::ranks {
namespace {

/// Ranges that are further apart than this stay separate segments, since the
/// taint of the gaps between a segment's rows is read and written too.
constexpr uint64_t MaxGap = 64 << 10;

/// Makes \p Next a part of \p Last, if it continues Last's row or pattern.
bool extend(Segment &Last, const Segment &Next) {
  Transfer &Shape = Last.Shape;
  uint64_t LastRow = Shape.toRow(Shape.Rows - 1), Start = Next.Shape.toRow(0),
           Pitch = Start - LastRow;
  // Registered memory has two addresses, which must not be mixed.
  if (Last.At.In != Next.At.In ||
      (Last.At && Next.At.Offset - Last.At.Offset != Start - Shape.toRow(0)) ||
      Pitch - Shape.Width > MaxGap)
    return false;
  if (Shape.Rows == 1 && Pitch == Shape.Width) {
    Shape.Width += Next.Shape.Width;
    return true;
  }
  if (Next.Shape.Width != Shape.Width ||
      (Shape.Rows > 1 && Pitch != Shape.ToPitch))
    return false;
  Shape.ToPitch = Shape.FromPitch = Pitch;
  ++Shape.Rows;
  return true;
}

/// Returns how many bytes from \p Start on lie in the same allocation as the
/// first, or before the next allocation.
uint64_t bytesToBoundary(Session &S, const char *Start, const Location &At) {
  if (At)
    return At.In->Size - At.Offset;
  auto Next = S->Allocations.tracked().upper_bound(addressOf(Start));
  return (Next == S->Allocations.tracked().end() ? UINT64_MAX : Next->first) -
         addressOf(Start);
}

bool isUnknown(Session &S, const Segment &Part) {
  if (Part.At)
    return !Part.At.In->IsOnMap;
  // Asking the vendor would start its library in a process that has no GPU
  // work.
  return !S->Contexts.opened().empty() &&
         (S->Allocations.locateOutside(Part.Shape.To, 1) ||
          S->Vendor.isDeviceMemory(Part.Shape.To));
}

} // namespace

uint64_t packedSize(const abi::RankBuffer &Buffer) {
  uint64_t Size = 0;
  for (const abi::RankRange &Each : std::span(Buffer.Ranges, Buffer.Count))
    Size += Each.Size;
  return Size;
}

std::vector<Segment> segmentsOf(Session &S, const abi::RankBuffer &Buffer,
                                bool &HasUnknown) {
  std::vector<Segment> Segments;
  uint64_t Packed = 0;
  for (const abi::RankRange &Each : std::span(Buffer.Ranges, Buffer.Count))
    for (uint64_t Done = 0; Done < Each.Size;) {
      const char *Start = static_cast<const char *>(Each.Start) + Done;
      Location At = S->Allocations.locate(Start, 1);
      uint64_t Size = std::min(Each.Size - Done, bytesToBoundary(S, Start, At));
      Segment Next{{Start, Start, Size}, At, Packed};
      if (Segments.empty() || !extend(Segments.back(), Next))
        Segments.push_back(std::move(Next));
      Done += Size;
      Packed += Size;
    }
  HasUnknown = std::erase_if(Segments, [&](const Segment &Part) {
                 return isUnknown(S, Part);
               }) != 0;
  return Segments;
}

std::optional<TaintBitmap> taintOf(Session &S, const Segment &Part) {
  if (!Part.At)
    return transfers::taintOfSource(S, Part.Shape, {});
  return AllocationTable::isKnownClean(S, *Part.At.In)
             ? TaintBitmap()
             : S->Map->readTaint(Part.At, Part.span());
}

} // namespace gputaint::ranks
