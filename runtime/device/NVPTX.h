//===- NVPTX.h - The operations of Platform.h on NVIDIA GPUs ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_NVPTX_H
#define GPUTAINT_RUNTIME_DEVICE_NVPTX_H

#include "runtime/device/Common.h"

namespace gputaint::device {

using LaneMask = uint32_t;
constexpr uint32_t MaxResidentBlocks = 8192;

GPUTAINT_INLINE Index3 threadIndex() {
  return {uint32_t(__nvvm_read_ptx_sreg_tid_x()),
          uint32_t(__nvvm_read_ptx_sreg_tid_y()),
          uint32_t(__nvvm_read_ptx_sreg_tid_z())};
}

/// Reads the thread's index again. The compiler would otherwise reuse an
/// earlier read, and keep three registers alive until this rarely run code.
GPUTAINT_INLINE Index3 freshThreadIndex() {
  Index3 T{};
  asm volatile("mov.u32 %0, %%tid.x; mov.u32 %1, %%tid.y; mov.u32 %2, %%tid.z;"
               : "=r"(T.X), "=r"(T.Y), "=r"(T.Z));
  return T;
}

GPUTAINT_INLINE Index3 blockIndex() {
  return {uint32_t(__nvvm_read_ptx_sreg_ctaid_x()),
          uint32_t(__nvvm_read_ptx_sreg_ctaid_y()),
          uint32_t(__nvvm_read_ptx_sreg_ctaid_z())};
}

GPUTAINT_INLINE Index3 blockSize() {
  return {uint32_t(__nvvm_read_ptx_sreg_ntid_x()),
          uint32_t(__nvvm_read_ptx_sreg_ntid_y()),
          uint32_t(__nvvm_read_ptx_sreg_ntid_z())};
}

GPUTAINT_INLINE uint32_t gridWidth() { return __nvvm_read_ptx_sreg_nctaid_x(); }
GPUTAINT_INLINE uint32_t processorId() { return __nvvm_read_ptx_sreg_smid(); }

GPUTAINT_INLINE uint32_t launchNumber() {
  uint64_t Grid = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(Grid));
  return Grid;
}

GPUTAINT_INLINE void blockBarrier() { __nvvm_bar_sync(0); }
GPUTAINT_INLINE void blockFence() { __nvvm_membar_cta(); }
GPUTAINT_INLINE void deviceFence() { __nvvm_membar_gl(); }

GPUTAINT_INLINE bool anyAmong(LaneMask Lanes, bool Holds) {
  return __nvvm_vote_any_sync(Lanes, Holds);
}

GPUTAINT_INLINE LaneMask convergedLanesIfAny(bool Holds) {
  LaneMask Lanes = __nvvm_activemask();
  if (!anyAmong(Lanes, Holds))
    return 0;
  __nvvm_bar_warp_sync(Lanes);
  return Lanes;
}

GPUTAINT_INLINE uint32_t rankAmong(LaneMask Lanes) {
  return __builtin_popcount(Lanes & __nvvm_read_ptx_sreg_lanemask_lt());
}

GPUTAINT_INLINE bool isShared(uint64_t Address) {
  return __nvvm_isspacep_shared(reinterpret_cast<const void *>(Address));
}

GPUTAINT_INLINE bool isLocal(uint64_t Address) {
  return __nvvm_isspacep_local(reinterpret_cast<const void *>(Address));
}

GPUTAINT_INLINE uint32_t sameInAllLanes(uint32_t Value) { return Value; }

GPUTAINT_INLINE uint64_t loadInvariant(const uint64_t &Word) {
  return __nvvm_ldg_ull(&Word);
}

/// This is written in PTX because ptxas turns the same expression in C++ into
/// two instructions.
template <uint32_t Mask>
GPUTAINT_INLINE uint32_t mergeBits(uint32_t Outside, uint32_t Inside) {
  uint32_t Result = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0xd8;"
      : "=r"(Result)
      : "r"(Outside), "r"(Inside), "n"(Mask));
  return Result;
}

/// This is written in PTX because LLVM would first mask the count, which the
/// instruction does anyway.
GPUTAINT_INLINE uint32_t rotateLeft(uint32_t Word, uint32_t Count) {
  asm("shf.l.wrap.b32 %0, %0, %0, %1;" : "+r"(Word) : "r"(Count));
  return Word;
}
GPUTAINT_INLINE uint32_t rotateRight(uint32_t Word, uint32_t Count) {
  return __builtin_rotateright32(Word, Count);
}

/// These are written in PTX because LLVM would use `atom`, which returns the
/// old value. `red` does not, so the thread has nothing to wait for.
GPUTAINT_INLINE void setBits(uint32_t *Word, uint32_t Bits) {
  asm volatile(
      "red.global.or.b32 [%0], %1;" ::"l"((GPUTAINT_GLOBAL uint32_t *)Word),
      "r"(Bits)
      : "memory");
}
GPUTAINT_INLINE void keepBits(uint32_t *Word, uint32_t Bits) {
  asm volatile(
      "red.global.and.b32 [%0], %1;" ::"l"((GPUTAINT_GLOBAL uint32_t *)Word),
      "r"(Bits)
      : "memory");
}

GPUTAINT_INLINE void computeNow(uint32_t Value) {
  asm volatile("" ::"r"(Value));
}

GPUTAINT_INLINE void keepStores(const void *Pointer) {
  asm volatile("" ::"l"(Pointer) : "memory");
}

} // namespace gputaint::device

#endif
