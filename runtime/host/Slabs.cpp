//===- Slabs.cpp - Device memory for the shadows of pages -----------------===//

#include "runtime/host/Slabs.h"

#include <algorithm>
#include <cassert>

namespace gputaint {

namespace {

constexpr uint64_t ShadowBytes =
    abi::OneBit.bitmapBytes() + sizeof(abi::PageNotes);

/// The vendors round a large allocation up to whole pages, and align it to one.
/// The smallest slab fills one page, and the largest almost exactly seven.
constexpr uint64_t FewestShadows = abi::PageBytes / ShadowBytes,
                   MostShadows = 7 * abi::PageBytes / ShadowBytes;
static_assert(MostShadows * abi::OneBit.bitmapBytes() <
                  abi::OneBit.maxNotesDistance() &&
              sizeof(abi::PageNotes) % abi::NotesAlignment == 0);

/// A device keeps this many free shadows, so that a program which allocates and
/// frees small buffers in turn does not allocate slabs as well.
constexpr uint64_t SpareShadows = 2 * FewestShadows;

} // namespace

AlignedMemory allocateAligned(Driver &Device, uint64_t Size, uint64_t Alignment,
                              int Ordinal) {
  uint64_t Block = Device.allocate(Size, Ordinal);
  if (Block % Alignment != 0) {
    Device.discard(Block, Ordinal);
    Block = Device.allocate(Size + Alignment, Ordinal);
  }
  return {Block, (Block + Alignment - 1) / Alignment * Alignment};
}

bool Slabs::reserve(uint64_t Count, int Ordinal) {
  for (std::set<uint64_t> &Bitmaps = Free[Ordinal]; Bitmaps.size() < Count;) {
    uint64_t Shadows =
        std::clamp(Count - Bitmaps.size(), FewestShadows, MostShadows);
    auto [Block, Begin] =
        allocateAligned(Device, std::max(Shadows * ShadowBytes, abi::PageBytes),
                        abi::OneBit.bitmapBytes(), Ordinal);
    if (!Begin)
      return false;
    All[Begin] = {Block, Ordinal, uint32_t(Shadows), 0};
    Empty.insert(Begin);
    for (uint64_t I = 0; I < Shadows; ++I)
      Bitmaps.insert(Begin + (I * abi::OneBit.bitmapBytes()));
  }
  return true;
}

PageShadow Slabs::take(int Ordinal) {
  std::set<uint64_t> &Bitmaps = Free[Ordinal];
  assert(!Bitmaps.empty() && "no shadow was reserved");
  uint64_t Bitmap = Bitmaps.extract(Bitmaps.begin()).value();
  auto &[Begin, Home] = *std::prev(All.upper_bound(Bitmap));
  if (Home.Taken++ == 0)
    Empty.erase(Begin);
  return {Bitmap, Begin + (uint64_t(Home.Count) * abi::OneBit.bitmapBytes()) +
                      ((Bitmap - Begin) / abi::OneBit.bitmapBytes() *
                       sizeof(abi::PageNotes))};
}

void Slabs::giveBack(PageShadow Shadow) {
  auto &[Begin, Home] = *std::prev(All.upper_bound(Shadow.Bitmap));
  assert(Home.Taken != 0 && "the shadow was not taken");
  Free[Home.Ordinal].insert(Shadow.Bitmap);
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
    if (Bitmaps.size() <= SpareShadows)
      return false;
    for (uint64_t I = 0; I < Unused.Count; ++I)
      Bitmaps.erase(Begin + (I * abi::OneBit.bitmapBytes()));
    Device.discard(Unused.Block, Unused.Ordinal);
    All.erase(Begin);
    return true;
  });
}

void Slabs::forget(int Ordinal) {
  std::erase_if(
      Empty, [&](uint64_t Begin) { return All.at(Begin).Ordinal == Ordinal; });
  std::erase_if(
      All, [&](const auto &Each) { return Each.second.Ordinal == Ordinal; });
  Free.erase(Ordinal);
}

} // namespace gputaint
