//===- OnChip.h - The taint of shared and local memory ----------*- C++ -*-===//
//
// Shared and local memory are not on the taint map, because each block or
// thread has its own copy at the same address. Instead, each shared variable
// and each local array has a shadow of its own, with one byte (a cell) for each
// four bytes of the array. The low four bits of a cell are the taint of those
// bytes, and the high bits are zero.
//
//    array   | word 0 | word 1 | word 2 | ...
//                |        |        |
//    shadow  | cell 0 | cell 1 | cell 2 | ... | padding | tail |
//
// A store of whole words therefore writes whole cells, with a plain store. Only
// a narrower store to shared memory needs atomic operations. With labels the
// shadow has a byte for each byte, so narrow stores are plain too.
//
// The pass usually knows which array an access goes to, and so which shadow.
// For the other accesses, each array whose address escapes is described by an
// Area. A thread keeps its areas in a chain, which it passes to its callees.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_ONCHIP_H
#define GPUTAINT_COMMON_ABI_ONCHIP_H

#include "common/abi/TaintMap.h"

namespace gputaint::abi {

constexpr uint32_t bytesPerShadowByte(Layout Map) {
  return Map.HasLabels ? 1 : 4;
}

/// Shadows start at multiples of this, so that they are cleared in few stores.
constexpr uint32_t ShadowAlignment = 16;

/// Returns the size of the shadow of an array of \p Bytes bytes, with its
/// padding but without its tail.
constexpr uint64_t shadowBytesFor(Layout Map, uint64_t Bytes) {
  uint64_t Covered = uint64_t(ShadowAlignment) * bytesPerShadowByte(Map);
  return (Bytes + Covered - 1) / Covered * ShadowAlignment;
}

/// Returns the size of the tail that follows each shadow. A store that misses
/// its array is redirected to the start of the tail, so that checking the
/// bounds needs no branch. The tail is long enough that no such store reaches
/// its last word.
constexpr uint32_t tailBytes(Layout Map) {
  return Map.HasLabels ? 2 * ShadowAlignment : ShadowAlignment;
}

/// Returns the index of a tail's last word, in which MarkArray notes that the
/// array has held a secret.
constexpr uint32_t hasHeldSecretWord(Layout Map) {
  return (tailBytes(Map) / sizeof(uint32_t)) - 1;
}

/// The most bytes of an array that one check of bounds covers.
constexpr uint32_t MaxSpan = 32 << 10;

/// One link of a thread's chain of arrays: the array's generic address, its
/// size and its shadow. An area with no Shadow is the hull of a Scope.
struct Area {
  uint64_t Begin, Size;
  uint8_t *Shadow;
  const Area *Next;
};

/// Stands for a pointer parameter that is declared secret or a sink, while its
/// function runs. The pass follows such a pointer, and those derived from it,
/// through registers. Once one is stored in memory, it can be recognised only
/// by its value. So Hull is widened to cover every such pointer that has left
/// registers, and is part of the chain of areas.
struct Scope {
  Area Hull;
  /// The scope to which the argument already belonged in the caller, or null.
  Scope *Outer;
  uint32_t IsSink;
  /// With labels, the taint of what is read through a secret's scope.
  uint32_t Labels;
};

/// A shadow of shared memory that does not fit on chip lies in scratch memory,
/// which is global. Scratch memory is divided into pools of chunks, and a block
/// leases adjacent chunks of one pool. The first word of the lease counts the
/// threads that are still running, so that the last can give it back.
constexpr uint32_t ChunksPerPool = 64, PoolsPerProcessor = 2;
constexpr uint32_t scratchChunkBytes(Layout Map) {
  return 4096 / bytesPerShadowByte(Map);
}

} // namespace gputaint::abi

#endif
