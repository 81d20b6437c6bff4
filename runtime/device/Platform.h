//===- Platform.h - The GPU operations that device code uses ----*- C++ -*-===//
//
// Device code is freestanding C++, and each vendor's header defines the same
// operations. Those whose names do not say all:
//
//   convergedLanesIfAny  the lanes that run together with the caller if the
//                        condition holds in any of them, or else 0
//   launchNumber         the same in all threads of a launch, and in no other
//                        launch but a replay of the same node of a graph
//   loadInvariant        for what the host does not change while a kernel runs
//   computeNow           keeps the compiler from computing a value any later
//   keepStores           makes the compiler keep the stores through a pointer
//   mergeBits            takes the bits in a mask from its second operand, and
//                        the others from its first, in one instruction
//   setBits, keepBits    an atomic OR and AND on a word of global memory
//   MaxResidentBlocks    more blocks than any GPU keeps resident
//
// Clang gives atomic operations system scope. The pass narrows those of the
// linked runtime to the device.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_PLATFORM_H
#define GPUTAINT_RUNTIME_DEVICE_PLATFORM_H

#ifdef __AMDGPU__
#include "runtime/device/AMDGPU.h"
#else
#include "runtime/device/NVPTX.h"
#endif

namespace gputaint::device {

GPUTAINT_INLINE uint32_t threadRank() {
  Index3 T = threadIndex(), Size = blockSize();
  return (((T.Z * Size.Y) + T.Y) * Size.X) + T.X;
}

GPUTAINT_INLINE uint32_t blockThreads() {
  Index3 Size = blockSize();
  return Size.X * Size.Y * Size.Z;
}

GPUTAINT_INLINE uint32_t countOf(LaneMask Lanes) {
  return __builtin_popcountg(Lanes);
}

} // namespace gputaint::device

#endif
