//===- Directory.cpp - The radix tree from addresses to regions -----------===//

#include "runtime/host/Directory.h"

#include <algorithm>

namespace gputaint {

namespace {

constexpr uint64_t SlabBytes = 64 << 10;

uint64_t entryBytes(uint32_t Level) {
  return uint64_t(1) << abi::DirectoryShift[Level + 1];
}

uint64_t indexOf(uint64_t Address, uint32_t Level) {
  return Address / entryBytes(Level) % abi::directoryEntries(Level);
}

} // namespace

bool Directory::assign(uint64_t Begin, uint64_t Size, uint64_t Region) {
  return (Begin + Size - 1) >> abi::DirectoryShift[0] == 0 &&
         assign(Top, 0, Begin, Begin + Size, Region);
}

bool Directory::assign(Table &T, uint32_t Level, uint64_t Begin, uint64_t End,
                       uint64_t Region) {
  uint64_t Unit = entryBytes(Level);
  uint64_t WholeBegin = std::min((Begin + Unit - 1) / Unit * Unit, End);
  uint64_t WholeEnd = std::max(End / Unit * Unit, WholeBegin);
  bool Done =
      Begin == WholeBegin || descend(T, Level, Begin, WholeBegin, Region);
  if (uint64_t Count = (WholeEnd - WholeBegin) / Unit) {
    uint64_t First = indexOf(WholeBegin, Level);
    T.Taken.resize(abi::directoryEntries(Level));
    std::fill_n(T.Taken.begin() + int64_t(First), Count, Region != 0);
    Done &= writeEntries(T, First, Count, Region);
  }
  return (WholeEnd == End || descend(T, Level, WholeEnd, End, Region)) && Done;
}

/// The range lies within one entry of \p T.
bool Directory::descend(Table &T, uint32_t Level, uint64_t Begin, uint64_t End,
                        uint64_t Region) {
  uint64_t Index = indexOf(Begin, Level);
  bool Done = true;
  if (!T.Children.contains(Index)) {
    uint64_t Address = Region ? newTable(Level + 1) : 0;
    if (!Address)
      return Region == 0;
    (T.Children[Index] = std::make_unique<Table>())->Address = Address;
    Done = writeEntries(T, Index, 1, Address | abi::ChildTable);
  }
  Table &Child = *T.Children[Index];
  Done &= assign(Child, Level + 1, Begin, End, Region);
  if (Child.Children.empty() &&
      std::ranges::find(Child.Taken, true) == Child.Taken.end()) {
    Spare[Level + 1].push_back(Child.Address);
    T.Children.erase(Index);
    Done &= writeEntries(T, Index, 1, 0);
  }
  return Done;
}

bool Directory::writeEntries(const Table &T, uint64_t First, uint64_t Count,
                             uint64_t Value) {
  std::vector<uint64_t> Entries(Count, Value);
  return Device.write(T.Address + (First * sizeof Value), Entries.data(),
                      Count * sizeof Value);
}

uint64_t Directory::newTable(uint32_t Level) {
  std::vector<uint64_t> &Tables = Spare[Level];
  if (Tables.empty()) {
    uint64_t Size = abi::directoryEntries(Level) * sizeof(uint64_t);
    uint64_t Slab = Device.allocate(SlabBytes);
    if (!Slab || !Device.fill(Slab, 0, SlabBytes))
      return 0;
    for (uint64_t Offset = 0; Offset + Size <= SlabBytes; Offset += Size)
      Tables.push_back(Slab + Offset);
  }
  uint64_t Address = Tables.back();
  Tables.pop_back();
  return Address;
}

} // namespace gputaint
