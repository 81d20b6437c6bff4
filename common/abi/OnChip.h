//===- OnChip.h - The taint of shared and local memory ----------*- C++ -*-===//
//
// Each shared variable and local array has a shadow of its own, with one byte
// for each four bytes of the array. The low four bits of that byte are their
// taint, and the others are zero. A store of whole words is therefore a plain
// store to the shadow, and only a narrower one to shared memory needs atomic
// operations.
//
// With labels the shadow has a byte for each byte, and any store is plain.
//
// The pass usually knows which array an access goes to. Arrays whose address
// escapes are also chained as Areas, and the chain is passed to callees.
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

/// The size of the shadow of an array of \p Bytes bytes, with its padding.
constexpr uint64_t shadowBytesFor(Layout Map, uint64_t Bytes) {
  uint64_t Covered = uint64_t(ShadowAlignment) * bytesPerShadowByte(Map);
  return (Bytes + Covered - 1) / Covered * ShadowAlignment;
}

/// Each shadow is followed by a tail. A store that misses the array goes to the
/// start of the tail, which is long enough that no store reaches its last word.
constexpr uint32_t tailBytes(Layout Map) {
  return Map.HasLabels ? 2 * ShadowAlignment : ShadowAlignment;
}

/// The index of a tail's last word, which may say that the array has held a
/// secret.
constexpr uint32_t hasHeldSecretWord(Layout Map) {
  return (tailBytes(Map) / sizeof(uint32_t)) - 1;
}

/// The most bytes of an array that one check of bounds covers.
constexpr uint32_t MaxSpan = 32 << 10;

struct Area {
  uint64_t Begin, Size;
  uint8_t *Shadow;
  const Area *Next;
};

/// A pointer parameter that is declared secret or a sink, while its function
/// runs. The pass follows such a pointer through registers. For where it
/// cannot, the chain of areas holds this: the pointers made from it that have
/// left registers all lie in Hull, which has no shadow.
struct Scope {
  Area Hull;
  /// The scope that the parameter's own value was in.
  Scope *Outer;
  uint32_t IsSink;
  /// With labels, the taint of what is read through a secret's scope.
  uint32_t Labels;
};

/// A shadow of shared memory that does not fit on chip lies in global memory. A
/// block leases adjacent chunks of one pool for it. The first word of the lease
/// counts the block's threads out.
constexpr uint32_t ChunksPerPool = 64, PoolsPerProcessor = 2;
constexpr uint32_t scratchChunkBytes(Layout Map) {
  return 4096 / bytesPerShadowByte(Map);
}

} // namespace gputaint::abi

#endif
