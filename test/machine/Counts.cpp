//===- Counts.cpp - What a launch executed, and what it left behind ---------------------------===//

#include "test/machine/Counts.h"

#include "test/machine/Grid.h"

using namespace llvm;

namespace gputaint::machine {

void Counts::noteRequest(const Longs &Addresses, Mask Lanes) {
  // An access is aligned and has at most 16 bytes, so it lies in one sector.
  constexpr uint64_t SectorBytes = 32;
  SmallVector<uint64_t, WarpSize> Requested;
  forEachLane(Lanes, [&](unsigned Lane) {
    uint64_t Sector = Addresses[Lane] / SectorBytes;
    if (!is_contained(reverse(Requested), Sector))
      Requested.push_back(Sector);
  });
  Sectors += Requested.size();
  DistinctSectors.insert_range(Requested);
}

void Residue::noteStore(bool IsShared, const uint8_t *Bytes, unsigned Size) {
  for (const uint8_t &Byte : ArrayRef(Bytes, Size))
    (IsShared ? SharedStores : StackStores).insert(reinterpret_cast<uintptr_t>(&Byte));
}

void Residue::addRegisters(const Warp &W) {
  for (auto [Number, Values, Written] : enumerate(W.Registers, W.Written.Registers)) {
    // R1 is the stack pointer. A wipe leaves it at the top of the stack, which is not residue.
    uint32_t Empty = Number == 1 ? StackTop : 0;
    Registers +=
        std::popcount(Written & lanesWhere([&](uint32_t Value) { return Value != Empty; }, Values));
  }
  for (auto [Number, Value] : enumerate(W.Uniforms))
    Uniforms += (W.Written.Uniforms >> Number & 1) != 0 && Value != 0;
  for (auto [File, WrittenInFile] : zip(W.Predicates, W.Written.Predicates))
    for (auto [Values, Written] : zip(File, WrittenInFile))
      Predicates += std::popcount(Values & Written);
}

void Residue::addMemory() {
  auto HoldsData = [](uintptr_t Byte) { return *reinterpret_cast<const uint8_t *>(Byte) != 0; };
  Stack += count_if(StackStores, HoldsData);
  Shared += count_if(SharedStores, HoldsData);
  StackStores.clear();
  SharedStores.clear();
}

} // namespace gputaint::machine
