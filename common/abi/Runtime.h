//===- Runtime.h - What all modules share on the device ---------*- C++ -*-===//
//
// Some of the state that device code needs belongs to the process and not to a
// module: scratch memory for shadows, the records of the device heap, and the
// layouts of textures. The host keeps it in one Runtime record in device
// memory, to which every ModuleLink points.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_RUNTIME_H
#define GPUTAINT_COMMON_ABI_RUNTIME_H

#include "common/abi/Images.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// Says where the blocks of the device heap lie in one page. The vendors do not
/// tell where that heap is, so a kernel claims one of these records when
/// `malloc` first gives it memory in a page.
struct HeapPage {
  /// Blocks start at multiples of this many bytes.
  static constexpr uint32_t Granule = 8;
  static constexpr uint32_t Words = PageBytes / Granule / 32;

  /// The page's first address, or 0 while the record is free.
  uint64_t Begin;
  /// An entry of the map that leads to a clean bitmap. The page takes it if it
  /// was unknown memory until then.
  uint64_t SpareEntry;
  /// Two bitmaps with a bit for each granule of the page. Firsts marks the
  /// granules at which a block starts, and Lasts those at which one ends.
  uint32_t Firsts[Words], Lasts[Words];
};

/// What kernels need to put the blocks of their heap on the map.
struct HeapPool {
  /// The address and the size of a hash table of HeapPages, with linear
  /// probing. Count is 0 if the program does not use the heap.
  uint64_t Pages;
  uint32_t Count;
  /// Which blocks `free` zeroes. A secret in a block that is not zeroed is
  /// reported as residue.
  enum ErasesTy : uint8_t { None, WithSecrets, All } Erases;
  /// The table, the entry and the guard that all unknown memory shares. Kernels
  /// compare with these to tell whether the map knows an address.
  uint64_t UnknownTable, UnknownEntry;
  uint16_t UnknownGuard;
};

/// The state that all modules share. The host keeps it in device memory.
struct Runtime {
  /// These two repeat the fields of ModuleLink for the service kernel, which
  /// has no link.
  uint64_t Tables[TableCount];
  uint64_t GuardPatterns;
  /// The scratch memory that OnChip.h describes. ScratchTaken is the address of
  /// an array with a uint64_t for each pool, in which a set bit means that a
  /// chunk is leased. Scratch is the address of the first chunk.
  uint64_t ScratchTaken, Scratch;
  uint32_t ScratchPools;
  HeapPool Heap;
  Image Images[ImageSlots];
};

} // namespace gputaint::abi

#endif
