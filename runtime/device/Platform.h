//===- Platform.h - The GPU operations that device code uses ----*- C++ -*-===//
//
// Device code is freestanding C++, with neither vendor's headers. NVPTX.h and
// AMDGPU.h define the same operations, so the rest is written once. These are
// the ones whose names do not explain them:
//
//   convergedLanesIfAny  returns the lanes that run together with the caller if
//                        the condition holds in any of them, and otherwise 0
//   rankAmong            returns how many of the given lanes precede the caller
//   freshThreadIndex     returns the thread's index without tying up registers
//   launchNumber         returns a number that all threads of a launch share.
//                        Only a replay of the same graph node has it too
//   loadInvariant        loads a word that does not change while a kernel runs
//   computeNow           keeps the compiler from computing a value any later
//   keepStores           makes the compiler keep the stores through a pointer
//   mergeBits            takes the bits in a mask from its second operand, and
//                        the others from its first, in one instruction
//   setBits, keepBits    do an atomic OR and AND on a word of global memory
//   MaxResidentBlocks    is more blocks than any GPU runs at once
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

/// Returns the thread's position in its block, as one number.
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
