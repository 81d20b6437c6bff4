//===- DeviceHeap.cpp - Lets kernels put their heap on the map ------------===//
//
// The host cannot know where the device's `malloc` will find memory, and so
// cannot put those pages on the map. It gives the kernels a supply of clean
// shadows, which runtime/device/Heap.cpp installs as the heap reaches new
// pages. A kernel cannot add a table, so the host adds every table that the
// heap may need.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/DeviceMap.h"

#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace gputaint {

namespace {

/// How many pages to provide beyond the heap's size. The heap may be in several
/// pieces, each of which only partly fills the pages at its ends.
constexpr uint64_t ExtraPages = 12;

/// Returns addresses near which the heap may be. A vendor reserves it beside
/// its other device memory, or where the system maps memory. The emulator uses
/// the host's `malloc`.
std::vector<uint64_t> likelyPlaces(uint64_t DeviceMemory) {
  std::vector Places{DeviceMemory, reinterpret_cast<uint64_t>(sbrk(0))};
  void *Probe = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Probe != MAP_FAILED) {
    Places.push_back(reinterpret_cast<uint64_t>(Probe));
    munmap(Probe, 1);
  }
  return Places;
}

} // namespace

HeapRecords HeapRecords::allocate(VendorApi &Vendor, int Ordinal,
                                  size_t Devices) {
  uint64_t Count = ((Vendor.heapSize(Ordinal) / abi::PageBytes) + ExtraPages) *
                   Devices,
           Bytes = Count * sizeof(abi::HeapPage),
           Address = Vendor.allocate(Bytes, Ordinal);
  return Address && Vendor.fill(Address, 0, Bytes, Ordinal)
             ? HeapRecords{Address, Count}
             : HeapRecords();
}

bool DeviceMap::setHeapErasure(abi::HeapPool::ErasesTy Erases) {
  return std::exchange(Heap.Erases, Erases) == Erases ||
         Vendor.write(Root + offsetof(abi::Runtime, Heap), &Heap, sizeof Heap);
}

bool DeviceMap::addHeap(abi::HeapPool::ErasesTy Erases) {
  constexpr uint64_t Margin = uint64_t(128) << 30;
  for (uint64_t Place : likelyPlaces(Root))
    if (!Pages.addTable(Place - std::min(Place, Margin)) ||
        !Pages.addTable(Place + Margin))
      return false;

  auto [Records, Count] = HeapRecords::allocate(Vendor, VendorApi::FirstMember,
                                                Vendor.members().size());
  if (!Records || !Shadows.reserve(Count, Home))
    return false;
  for (uint64_t I = 0; I < Count; ++I) {
    std::optional Spare = Pages.takeSpare(Home);
    uint64_t Entry = Spare ? Spare->entry() : 0;
    if (!Entry || !Vendor.write(Records + (I * sizeof(abi::HeapPage)) +
                                    offsetof(abi::HeapPage, SpareEntry),
                                &Entry, sizeof Entry))
      return false;
  }
  IsRead = true;
  Pages.shareWithHeap();
  Heap = {Records,
          uint32_t(Count),
          Erases,
          Pages.unknownTable(),
          Pages.unknownEntry(),
          ByteGuards.unknownGuard()};
  return update() &&
         Vendor.write(Root + offsetof(abi::Runtime, Heap), &Heap, sizeof Heap);
}

std::optional<std::vector<ByteRange>> DeviceMap::heapRanges() {
  std::vector<ByteRange> Ranges;
  for (uint64_t I = 0; I < Heap.Count; ++I) {
    uint64_t Begin = 0;
    if (!Vendor.read(&Begin, Heap.Pages + (I * sizeof(abi::HeapPage)),
                     sizeof Begin))
      return std::nullopt;
    if (Begin)
      std::ranges::copy(ByteGuards.gaps({Begin, Begin + abi::PageBytes}),
                        std::back_inserter(Ranges));
  }
  return Ranges;
}

} // namespace gputaint
