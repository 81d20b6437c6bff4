//===- AMDGPU.h - The operations of Platform.h on AMD GPUs ------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_AMDGPU_H
#define GPUTAINT_RUNTIME_DEVICE_AMDGPU_H

#include "runtime/device/Common.h"

#define GPUTAINT_GENERIC __attribute__((address_space(0)))
#define GPUTAINT_CONSTANT __attribute__((address_space(4)))

namespace gputaint::device {

/// One bit for each lane of a wave. In a wave of 32, the upper half is zero.
using LaneMask = uint64_t;
constexpr uint32_t MaxResidentBlocks = 16384;

/// The start of HSA's kernel dispatch packet, which is the same in every
/// version of the code object format. The grid is counted in threads.
struct DispatchPacket {
  uint16_t Header, Setup, BlockSize[3], Reserved;
  uint32_t GridSize[3];
};

GPUTAINT_INLINE const GPUTAINT_CONSTANT DispatchPacket *packet() {
  return static_cast<const GPUTAINT_CONSTANT DispatchPacket *>(
      __builtin_amdgcn_dispatch_ptr());
}

GPUTAINT_INLINE Index3 threadIndex() {
  return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
          __builtin_amdgcn_workitem_id_z()};
}

/// A wave gets its indices once, in registers, and cannot read them again. So
/// this is the same as threadIndex().
GPUTAINT_INLINE Index3 freshThreadIndex() { return threadIndex(); }

GPUTAINT_INLINE Index3 blockIndex() {
  return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
          __builtin_amdgcn_workgroup_id_z()};
}

/// Returns the size along \p Axis of the block numbered \p Index. The grid is
/// counted in threads, so the last block may be smaller than the others.
GPUTAINT_INLINE uint32_t blockExtent(uint32_t Axis, uint32_t Index) {
  uint32_t Full = packet()->BlockSize[Axis];
  uint32_t Left = packet()->GridSize[Axis] - (Index * Full);
  return Left < Full ? Left : Full;
}

GPUTAINT_INLINE Index3 blockSize() {
  Index3 Block = blockIndex();
  return {blockExtent(0, Block.X), blockExtent(1, Block.Y),
          blockExtent(2, Block.Z)};
}

GPUTAINT_INLINE uint32_t gridWidth() {
  return packet()->GridSize[0] / packet()->BlockSize[0];
}

/// Returns a hash of the block's index, and not the real compute unit. Callers
/// only use it to spread blocks over a table, and the registers that name the
/// compute unit differ between architectures.
GPUTAINT_INLINE uint32_t processorId() {
  Index3 Block = blockIndex();
  return Block.X + (Block.Y * 61) + (Block.Z * 127);
}

uint64_t dispatchId() __asm("llvm.amdgcn.dispatch.id");

/// Each hardware queue numbers its own launches, so the dispatch ID is not
/// unique. The address of the packet, which lies in the queue, is mixed in.
GPUTAINT_INLINE uint32_t launchNumber() {
  return dispatchId() +
         ((reinterpret_cast<uint64_t>(packet()) >> 6) * 0x9e3779b4);
}

GPUTAINT_INLINE void blockFence() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
GPUTAINT_INLINE void deviceFence() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

GPUTAINT_INLINE void blockBarrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

GPUTAINT_INLINE bool anyAmong(LaneMask Lanes, bool Holds) {
  return (__builtin_amdgcn_ballot_w64(Holds) & Lanes) != 0;
}

GPUTAINT_INLINE LaneMask convergedLanesIfAny(bool Holds) {
  LaneMask Lanes = __builtin_amdgcn_ballot_w64(true);
  return anyAmong(Lanes, Holds) ? Lanes : 0;
}

GPUTAINT_INLINE uint32_t rankAmong(LaneMask Lanes) {
  return __builtin_amdgcn_mbcnt_hi(Lanes >> 32,
                                   __builtin_amdgcn_mbcnt_lo(Lanes, 0));
}

/// Tells the compiler that all lanes have the same \p Value, so that it can
/// keep the value in a scalar register.
GPUTAINT_INLINE uint32_t sameInAllLanes(uint32_t Value) {
  return __builtin_amdgcn_readfirstlane(int32_t(Value));
}

GPUTAINT_INLINE bool isShared(uint64_t Address) {
  return __builtin_amdgcn_is_shared(
      reinterpret_cast<const GPUTAINT_GENERIC void *>(Address));
}

GPUTAINT_INLINE bool isLocal(uint64_t Address) {
  return __builtin_amdgcn_is_private(
      reinterpret_cast<const GPUTAINT_GENERIC void *>(Address));
}

GPUTAINT_INLINE uint64_t loadInvariant(const uint64_t &Word) {
  return *(const GPUTAINT_CONSTANT uint64_t *)&Word;
}

template <uint32_t Mask>
GPUTAINT_INLINE uint32_t mergeBits(uint32_t Outside, uint32_t Inside) {
  return (Outside & ~Mask) | (Inside & Mask);
}

GPUTAINT_INLINE uint32_t rotateLeft(uint32_t Word, uint32_t Count) {
  return __builtin_rotateleft32(Word, Count);
}
GPUTAINT_INLINE uint32_t rotateRight(uint32_t Word, uint32_t Count) {
  return __builtin_rotateright32(Word, Count);
}

GPUTAINT_INLINE void setBits(uint32_t *Word, uint32_t Bits) {
  __atomic_fetch_or(Word, Bits, __ATOMIC_RELAXED);
}
GPUTAINT_INLINE void keepBits(uint32_t *Word, uint32_t Bits) {
  __atomic_fetch_and(Word, Bits, __ATOMIC_RELAXED);
}

GPUTAINT_INLINE void computeNow(uint32_t Value) {
  asm volatile("" ::"v"(Value));
}

GPUTAINT_INLINE void keepStores(const void *Pointer) {
  asm volatile("" ::"v"((const __attribute__((address_space(5))) void *)Pointer)
               : "memory");
}

} // namespace gputaint::device

#endif
