//===- Slabs.cpp - Device memory for the shadows of pages -----------------===//

#include "runtime/host/Slabs.h"

#include <algorithm>
#include <cassert>

namespace gputaint {

namespace {

constexpr uint64_t shadowBytes(abi::Layout Map) {
  return Map.bitmapBytes() + sizeof(abi::PageNotes);
}

/// Returns how many shadows the smallest slab has. The vendors round a large
/// allocation up to whole pages of 2 MiB, and align it to one. So the smallest
/// slab fills one page, or has one shadow if that is larger.
constexpr uint64_t fewestShadows(abi::Layout Map) {
  return std::max<uint64_t>(abi::PageBytes / shadowBytes(Map), 1);
}

/// Returns how many shadows the largest slab has, chosen to fill its pages
/// almost exactly. With labels, each bitmap is a page, and all their notes
/// share one more.
constexpr uint64_t mostShadows(abi::Layout Map) {
  return Map.HasLabels ? abi::PageBytes / sizeof(abi::PageNotes)
                       : 7 * abi::PageBytes / shadowBytes(Map);
}

constexpr bool areNotesInReach(abi::Layout Map) {
  return mostShadows(Map) * Map.bitmapBytes() < Map.maxNotesDistance();
}
static_assert(areNotesInReach(abi::OneBit) &&
              areNotesInReach(abi::WithLabels) &&
              sizeof(abi::PageNotes) % abi::NotesAlignment == 0);

} // namespace

AlignedMemory allocateAligned(VendorApi &Vendor, uint64_t Size,
                              uint64_t Alignment, int Ordinal) {
  uint64_t Block = Vendor.allocate(Size, Ordinal);
  if (Block % Alignment != 0) {
    Vendor.discard(Block, Ordinal);
    Block = Vendor.allocate(Size + Alignment, Ordinal);
  }
  return {Block, (Block + Alignment - 1) / Alignment * Alignment};
}

bool Slabs::reserve(uint64_t Count, int Ordinal) {
  // With labels, a small slab leaves most of its last page empty. So slabs grow
  // with the map, even if the program adds only one page at a time.
  uint64_t Fewest = Map.HasLabels ? std::clamp(Taken / 2, fewestShadows(Map),
                                               mostShadows(Map))
                                  : fewestShadows(Map);
  for (std::set<uint64_t> &Bitmaps = Free[Ordinal]; Bitmaps.size() < Count;
       Fewest = fewestShadows(Map)) {
    uint64_t Shadows =
        std::clamp(Count - Bitmaps.size(), Fewest, mostShadows(Map));
    auto [Block, Begin] = allocateAligned(
        Vendor, std::max(Shadows * shadowBytes(Map), abi::PageBytes),
        Map.bitmapBytes(), Ordinal);
    if (!Begin)
      return false;
    All[Begin] = {Block, Ordinal, uint32_t(Shadows), 0};
    Empty.insert(Begin);
    for (uint64_t I = 0; I < Shadows; ++I)
      Bitmaps.insert(Begin + (I * Map.bitmapBytes()));
  }
  return true;
}

PageShadow Slabs::take(int Ordinal) {
  std::set<uint64_t> &Bitmaps = Free[Ordinal];
  assert(!Bitmaps.empty() && "no shadow was reserved");
  uint64_t Bitmap = Bitmaps.extract(Bitmaps.begin()).value();
  auto &[Begin, Home] = *std::prev(All.upper_bound(Bitmap));
  ++Taken;
  if (Home.Taken++ == 0)
    Empty.erase(Begin);
  return {Bitmap,
          Begin + (uint64_t(Home.Count) * Map.bitmapBytes()) +
              ((Bitmap - Begin) / Map.bitmapBytes() * sizeof(abi::PageNotes))};
}

void Slabs::giveBack(PageShadow Shadow) {
  auto &[Begin, Home] = *std::prev(All.upper_bound(Shadow.Bitmap));
  assert(Home.Taken != 0 && "the shadow was not taken");
  Free[Home.Ordinal].insert(Shadow.Bitmap);
  --Taken;
  if (--Home.Taken == 0)
    Empty.insert(Begin);
}

int Slabs::ownerOf(PageShadow Shadow) const {
  return std::prev(All.upper_bound(Shadow.Bitmap))->second.Ordinal;
}

std::vector<ByteRange> Slabs::splitAtSlabs(ByteRange Range) const {
  std::vector Parts{Range};
  for (auto Next = All.upper_bound(Range.Begin);
       Next != All.end() && Next->first < Range.End; ++Next) {
    Parts.back().End = Next->first;
    Parts.push_back({Next->first, Range.End});
  }
  return Parts;
}

void Slabs::trim() {
  std::erase_if(Empty, [&](uint64_t Begin) {
    Slab Unused = All.at(Begin);
    std::set<uint64_t> &Bitmaps = Free[Unused.Ordinal];
    // A device keeps a few shadows, so that a program which allocates and frees
    // small buffers in turn does not allocate slabs as well.
    if (Bitmaps.size() <= 2 * fewestShadows(Map))
      return false;
    for (uint64_t I = 0; I < Unused.Count; ++I)
      Bitmaps.erase(Begin + (I * Map.bitmapBytes()));
    Vendor.discard(Unused.Block, Unused.Ordinal);
    All.erase(Begin);
    return true;
  });
}

void Slabs::forget(int Ordinal) {
  std::erase_if(
      Empty, [&](uint64_t Begin) { return All.at(Begin).Ordinal == Ordinal; });
  std::erase_if(All, [&](const auto &Each) {
    bool Goes = Each.second.Ordinal == Ordinal;
    Taken -= Goes ? Each.second.Taken : 0;
    return Goes;
  });
  Free.erase(Ordinal);
}

} // namespace gputaint
