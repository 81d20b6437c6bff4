//===- Block.h - What a block's threads agree on ----------------*- C++ -*-===//
//
// The code that gputaint adds at a kernel's entry and exit sometimes has to act
// once for a whole block: to lease memory, or to wipe it. These two functions
// let the block's threads share a value, and find the last thread to leave.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_BLOCK_H
#define GPUTAINT_RUNTIME_DEVICE_BLOCK_H

#include "runtime/device/Platform.h"

namespace gputaint::device {

/// Returns the \p Value of thread 0 to every thread of the block. There may be
/// no room for another shared variable, so the value travels through the
/// \p Size bytes of the program's own shared memory at \p Borrowed. That is
/// safe only at the start of a kernel, when the memory holds nothing yet.
/// \p Size must not be 0.
GPUTAINT_INLINE uint32_t broadcast(uint32_t Value, unsigned char *Borrowed,
                                   uint64_t Size) {
  uint32_t Result = 0, Step = Size < sizeof Value ? 1 : sizeof Value;
#pragma nounroll
  for (uint32_t Done = 0; Done < sizeof Value; Done += Step) {
    if (threadRank() == 0)
      for (uint32_t I = 0; I < Step; ++I)
        Borrowed[I] = Value >> (8 * (Done + I));
    blockBarrier();
    for (uint32_t I = 0; I < Step; ++I)
      Result |= uint32_t(Borrowed[I]) << (8 * (Done + I));
    blockBarrier();
  }
  return sameInAllLanes(Result);
}

/// Counts the calling thread out of \p Remaining, and returns true if it was
/// the block's last. That thread then sees all the stores of the others.
GPUTAINT_INLINE bool isLastOut(uint32_t *Remaining) {
  blockFence();
  if (__atomic_fetch_sub(Remaining, 1, __ATOMIC_RELAXED) != 1)
    return false;
  blockFence();
  return true;
}

} // namespace gputaint::device

#endif
