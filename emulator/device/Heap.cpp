//===- Heap.cpp - Device, pinned and managed memory -----------------------===//

#include "emulator/device/Heap.h"

#include "emulator/exec/State.h"

#include "llvm/Support/MathExtras.h"

#include <sys/mman.h>

using llvm::alignTo;

namespace gputaint::emu {

namespace {

constexpr uint64_t Granule = 512, LargePage = 2 << 20;

bool inArena(Heap::Kind Type) {
  return Type == Heap::Kind::Device || Type == Heap::Kind::Pooled ||
         Type == Heap::Kind::Variables;
}

uint64_t mapPages(uint64_t Size, int Protection, int Flags) {
  void *Pages = mmap(nullptr, Size, Protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | Flags, -1, 0);
  return Pages == MAP_FAILED ? 0 : reinterpret_cast<uint64_t>(Pages);
}

} // namespace

Heap::Heap(uint64_t Capacity) : Capacity(Capacity) {
  Arena =
      alignTo(mapPages(Capacity + (2 * LargePage), PROT_NONE, MAP_NORESERVE),
              LargePage);
  if (Arena)
    addHole(0, Capacity);
}

uint64_t Heap::allocate(uint64_t Size, Kind Type) {
  std::scoped_lock Lock(Mutex);
  if (Size > Capacity)
    return 0;
  uint64_t Address = inArena(Type) ? carve(alignTo(Size, Granule))
                                   : mapPages(Size, PROT_READ | PROT_WRITE, 0);
  if (Address)
    Blocks[Address] = {Address, Size, Type};
  return Address;
}

uint64_t Heap::carve(uint64_t Size) {
  auto Best = HolesBySize.lower_bound({Size, 0});
  if (Best == HolesBySize.end())
    return 0;
  auto [HoleSize, Hole] = *Best;
  uint64_t Offset = alignTo(Hole, Size >= LargePage ? LargePage : Granule);
  if (Offset + Size > Hole + HoleSize)
    Offset = Hole;
  if (uint64_t End = alignTo(Offset + Size, LargePage); End > Committed) {
    if (mprotect(reinterpret_cast<void *>(Arena + Committed), End - Committed,
                 PROT_READ | PROT_WRITE))
      return 0;
    Committed = End;
  }
  removeHole(Hole, HoleSize);
  addHole(Hole, Offset - Hole);
  addHole(Offset + Size, Hole + HoleSize - Offset - Size);
  Used += Size;
  return (Arena + Offset) | DeviceTag;
}

void Heap::addHole(uint64_t Offset, uint64_t Size) {
  if (Size == 0)
    return;
  if (auto Next = HolesByOffset.find(Offset + Size);
      Next != HolesByOffset.end()) {
    Size += Next->second;
    removeHole(Next->first, Next->second);
  }
  if (auto Next = HolesByOffset.lower_bound(Offset);
      Next != HolesByOffset.begin())
    if (auto [Before, Length] = *std::prev(Next); Before + Length == Offset) {
      removeHole(Before, Length);
      Offset = Before;
      Size += Length;
    }
  HolesByOffset[Offset] = Size;
  HolesBySize.emplace(Size, Offset);
}

void Heap::removeHole(uint64_t Offset, uint64_t Size) {
  HolesByOffset.erase(Offset);
  HolesBySize.erase({Size, Offset});
}

bool Heap::adopt(uint64_t Address, uint64_t Size, Kind Type) {
  std::scoped_lock Lock(Mutex);
  if (auto After = Blocks.lower_bound(Address + Size); After != Blocks.begin())
    if (const Block &B = std::prev(After)->second; B.Address + B.Size > Address)
      return false;
  Blocks[Address] = {Address, Size, Type};
  return true;
}

bool Heap::reuse(uint64_t Address, uint64_t Size) {
  std::scoped_lock Lock(Mutex);
  auto Found = Blocks.find(Address);
  if (Found == Blocks.end() || Size > Found->second.OriginalSize)
    return false;
  Found->second.Size = Size;
  return true;
}

void Heap::setOwner(uint64_t Address, Context &Owner) {
  std::scoped_lock Lock(Mutex);
  if (auto Found = Blocks.find(Address); Found != Blocks.end())
    Found->second.Owner = &Owner;
}

void Heap::release(uint64_t Address) {
  std::scoped_lock Lock(Mutex);
  auto Node = Blocks.extract(Address);
  if (!Node)
    return;
  const Block &B = Node.mapped();
  if (inArena(B.Type)) {
    addHole((Address & ~DeviceTag) - Arena, alignTo(B.OriginalSize, Granule));
    Used -= alignTo(B.OriginalSize, Granule);
  } else if (B.Type == Kind::Managed || B.Type == Kind::Pinned) {
    munmap(reinterpret_cast<void *>(Address), B.Size);
  }
}

void Heap::releaseAll(const Context &Owner, bool KeepsPooled) {
  std::unique_lock Lock(Mutex);
  std::map<uint64_t, Block> All = Blocks;
  Lock.unlock();
  for (const auto &[Address, B] : All)
    if (B.Owner == &Owner && B.Type != Kind::Reserved &&
        (B.Type != Kind::Pooled || !KeepsPooled))
      release(Address);
}

std::optional<Heap::Block> Heap::find(uint64_t Address) const {
  std::scoped_lock Lock(Mutex);
  auto After = Blocks.upper_bound(Address);
  if (After == Blocks.begin())
    return std::nullopt;
  const Block &B = std::prev(After)->second;
  return Address - B.Address < B.OriginalSize ? std::optional(B) : std::nullopt;
}

uint64_t Heap::available() const {
  std::scoped_lock Lock(Mutex);
  return Capacity - Used;
}

} // namespace gputaint::emu
