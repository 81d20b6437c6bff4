//===- Platform.h - The GPU operations that device code uses ----*- C++ -*-===//
//
// Device code is freestanding C++, and this is its only vendor-specific part.
//
// Clang gives every atomic on NVPTX system scope. The pass narrows those of the
// linked runtime: a load to the block, so that it can hit in L1, and an update
// to the device. A fence makes other blocks' updates visible.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_PLATFORM_H
#define GPUTAINT_RUNTIME_DEVICE_PLATFORM_H

#include <stdint.h>

#define GPUTAINT_INLINE inline __attribute__((always_inline))
#define GPUTAINT_OUTLINED __attribute__((noinline))
#define GPUTAINT_GLOBAL __attribute__((address_space(1)))
#define GPUTAINT_KERNEL extern "C" __attribute__((device_kernel))

namespace gputaint::device {

struct Index3 {
  uint32_t X, Y, Z;
};

GPUTAINT_INLINE Index3 threadIndex() {
  return {uint32_t(__nvvm_read_ptx_sreg_tid_x()),
          uint32_t(__nvvm_read_ptx_sreg_tid_y()),
          uint32_t(__nvvm_read_ptx_sreg_tid_z())};
}

GPUTAINT_INLINE Index3 blockIndex() {
  return {uint32_t(__nvvm_read_ptx_sreg_ctaid_x()),
          uint32_t(__nvvm_read_ptx_sreg_ctaid_y()),
          uint32_t(__nvvm_read_ptx_sreg_ctaid_z())};
}

GPUTAINT_INLINE uint32_t threadRank() {
  Index3 T = threadIndex();
  return (((T.Z * __nvvm_read_ptx_sreg_ntid_y()) + T.Y) *
          __nvvm_read_ptx_sreg_ntid_x()) +
         T.X;
}

GPUTAINT_INLINE uint32_t blockThreads() {
  return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
         __nvvm_read_ptx_sreg_ntid_z();
}

GPUTAINT_INLINE uint32_t gridWidth() { return __nvvm_read_ptx_sreg_nctaid_x(); }
GPUTAINT_INLINE uint32_t processorId() { return __nvvm_read_ptx_sreg_smid(); }

GPUTAINT_INLINE void blockBarrier() { __nvvm_bar_sync(0); }
GPUTAINT_INLINE void blockFence() { __nvvm_membar_cta(); }
GPUTAINT_INLINE void deviceFence() { __nvvm_membar_gl(); }

GPUTAINT_INLINE bool anyAmong(uint32_t Lanes, bool Holds) {
  return __nvvm_vote_any_sync(Lanes, Holds);
}

/// The lanes that run together with the caller if \p Holds in any, or else 0.
GPUTAINT_INLINE uint32_t convergedLanesIfAny(bool Holds) {
  uint32_t Lanes = __nvvm_activemask();
  if (!anyAmong(Lanes, Holds))
    return 0;
  __nvvm_bar_warp_sync(Lanes);
  return Lanes;
}

GPUTAINT_INLINE uint32_t rankAmong(uint32_t Lanes) {
  return __builtin_popcount(Lanes & __nvvm_read_ptx_sreg_lanemask_lt());
}

GPUTAINT_INLINE bool isShared(uint64_t Address) {
  return __nvvm_isspacep_shared(reinterpret_cast<const void *>(Address));
}

GPUTAINT_INLINE bool isLocal(uint64_t Address) {
  return __nvvm_isspacep_local(reinterpret_cast<const void *>(Address));
}

template <typename T> GPUTAINT_INLINE T *inGlobalMemory(uint64_t Address) {
  return (T *)(reinterpret_cast<GPUTAINT_GLOBAL T *>(Address));
}

/// For what the host does not change while a kernel that uses it runs.
GPUTAINT_INLINE uint64_t loadInvariant(const uint64_t &Word) {
  return __nvvm_ldg_ull(&Word);
}

template <typename T> GPUTAINT_INLINE T loadRelaxed(const T *Word) {
  return __atomic_load_n(Word, __ATOMIC_RELAXED);
}

/// Makes the compiler keep earlier stores through \p Pointer.
GPUTAINT_INLINE void keepStores(const void *Pointer) {
  asm volatile("" ::"l"(Pointer) : "memory");
}

} // namespace gputaint::device

#endif
