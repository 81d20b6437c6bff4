//===- Block.h - What a block's threads agree on ----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_BLOCK_H
#define GPUTAINT_RUNTIME_DEVICE_BLOCK_H

#include "runtime/device/Platform.h"

namespace gputaint::device {

/// Gives every thread the \p Value of thread 0, at the start of a kernel. It
/// travels through the program's own shared memory, which holds nothing yet,
/// because there may be no room for more. \p Size is not 0.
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

/// Counts the caller out. True for the block's last thread, which then sees
/// all that the others did.
GPUTAINT_INLINE bool isLastOut(uint32_t *Remaining) {
  blockFence();
  if (__atomic_fetch_sub(Remaining, 1, __ATOMIC_RELAXED) != 1)
    return false;
  blockFence();
  return true;
}

} // namespace gputaint::device

#endif
