//===- Runtime.h - What all modules share on the device ---------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_RUNTIME_H
#define GPUTAINT_COMMON_ABI_RUNTIME_H

#include "common/abi/Images.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// The vendors do not say where the device heap is. A kernel takes one of these
/// records for each page in which `malloc` gives it memory.
struct HeapPage {
  /// Blocks start at multiples of this many bytes.
  static constexpr uint32_t Granule = 8;
  static constexpr uint32_t Words = PageBytes / Granule / 32;

  /// The page's first address, or 0 while the record is free.
  uint64_t Begin;
  /// The entry of a clean shadow, for the page to use if it has none yet.
  uint64_t SpareEntry;
  /// These have a bit for the first granule of each block, and for the last.
  uint32_t Firsts[Words], Lasts[Words];
};

/// What kernels need to put the blocks of their heap on the map.
struct HeapPool {
  /// A hash table of HeapPages with linear probing. Count is 0 without a heap.
  uint64_t Pages;
  uint32_t Count;
  /// Which blocks `free` zeroes. A secret in one that it leaves is a finding.
  enum ErasesTy : uint8_t { None, WithSecrets, All } Erases;
  /// The table, the entry and the guard that all unknown memory shares.
  uint64_t UnknownTable, UnknownEntry;
  uint16_t UnknownGuard;
};

/// The host keeps one of these in device memory.
struct Runtime {
  /// The same as in each ModuleLink, for the runtime's own kernel.
  uint64_t Tables[TableCount];
  uint64_t GuardPatterns;
  /// A uint64_t of taken chunks for each pool, and the pools' chunks; see
  /// OnChip.h.
  uint64_t ScratchTaken, Scratch;
  uint32_t ScratchPools;
  HeapPool Heap;
  Image Images[ImageSlots];
};

} // namespace gputaint::abi

#endif
