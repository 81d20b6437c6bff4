//===- Common.h - What device code needs for any vendor ---------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_COMMON_H
#define GPUTAINT_RUNTIME_DEVICE_COMMON_H

#include <stdint.h>

#define GPUTAINT_INLINE inline __attribute__((always_inline))
#define GPUTAINT_LAMBDA __attribute__((always_inline))
#define GPUTAINT_OUTLINED __attribute__((noinline))
#define GPUTAINT_GLOBAL __attribute__((address_space(1)))
#define GPUTAINT_KERNEL extern "C" __attribute__((device_kernel))

namespace gputaint::device {

struct Index3 {
  uint32_t X, Y, Z;
};

/// Returns a pointer to \p Address, which must be in global memory. The cast
/// lets the back end use global instructions, and not generic ones.
template <typename T> GPUTAINT_INLINE T *inGlobalMemory(uint64_t Address) {
  return (T *)(reinterpret_cast<GPUTAINT_GLOBAL T *>(Address));
}

GPUTAINT_INLINE uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

/// Loads \p Word past the first-level cache, and so sees what other blocks have
/// stored.
template <typename T> GPUTAINT_INLINE T loadRelaxed(const T *Word) {
  return __atomic_load_n(Word, __ATOMIC_RELAXED);
}

} // namespace gputaint::device

#endif
