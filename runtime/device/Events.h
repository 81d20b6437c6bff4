//===- Events.h - Records findings for the host -----------------*- C++ -*-===//
//
// common/abi/Events.h describes the records.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_EVENTS_H
#define GPUTAINT_RUNTIME_DEVICE_EVENTS_H

#include "common/abi/Events.h"
#include "runtime/device/Link.h"
#include "runtime/device/Lookup.h"

namespace gputaint::device {

/// Tells the host to read the events, after what this thread has put in them.
GPUTAINT_INLINE void ringDoorbell(uint64_t Doorbell, const abi::Event &E) {
  deviceFence();
  *inGlobalMemory<uint32_t>(Doorbell) =
      abi::ringOf(reinterpret_cast<uint64_t>(&E));
}

/// Adds an abi::seenLabels() to \p E. It is 0 without labels.
GPUTAINT_INLINE void noteLabels(abi::Event &E, uint32_t Seen) {
  if constexpr (MapLayout.HasLabels)
    __atomic_fetch_or(reinterpret_cast<uint32_t *>(&E.Labels), Seen,
                      __ATOMIC_RELAXED);
}

/// Counts one occurrence, and describes it if it is the first.
GPUTAINT_INLINE void countEvent(abi::Event &E, uint64_t Doorbell,
                                uint32_t Origin = 0) {
  if (__atomic_fetch_add(&E.Count, 1, __ATOMIC_RELAXED) != 0)
    return;
  // Stored one by one, the words need no aligned group of registers.
  volatile abi::Event &First = E;
  Index3 Block = blockIndex(), Thread = freshThreadIndex();
  First.Block[0] = Block.X;
  First.Block[1] = Block.Y;
  First.Block[2] = Block.Z;
  First.Thread = Thread.X + (Thread.Y << abi::ThreadIndexBits) +
                 (Thread.Z << 2 * abi::ThreadIndexBits);
  First.Origin = Origin;
  First.HasThread = 1;
  ringDoorbell(Doorbell, E);
}

/// Counts one occurrence, which involves \p Bytes secret bytes. \p Seen is an
/// abi::seenLabels().
GPUTAINT_INLINE void recordEvent(abi::Event &E, uint64_t Doorbell,
                                 uint32_t Bytes, uint32_t Seen,
                                 uint32_t Origin = 0) {
  noteLabels(E, Seen);
  __atomic_fetch_add(&E.Bytes, Bytes, __ATOMIC_RELAXED);
  countEvent(E, Doorbell, Origin);
}

/// Counts a store of secrets. Bit N of \p Mask, of which there are
/// abi::MaxAccessBytes, stands for the byte at \p Address + N.
GPUTAINT_INLINE void recordLeak(abi::Event &E, uint64_t Doorbell,
                                uint64_t Address, uint32_t Mask, uint32_t Seen,
                                uint32_t Origin = 0) {
  uint64_t Key = abi::leakKey(Address, Mask);
  __atomic_fetch_max(&E.Greatest, Key, __ATOMIC_RELAXED);
  __atomic_fetch_max(&E.InvertedLeast, ~Key, __ATOMIC_RELAXED);
  recordEvent(E, Doorbell, __builtin_popcount(Mask), Seen, Origin);
}

/// Says only that an access has missed its array, in as little code as can be.
GPUTAINT_INLINE void recordMiss(abi::Event &E) {
  E.Count = 1;
  ringDoorbell(link().Doorbell, E);
}

/// Reports something that is not understood. Returns the taint to assume for
/// it: all bits, unless there is no secret at all.
GPUTAINT_INLINE uint32_t reportUntracked(abi::Event &E) {
  if (!isActive())
    return 0;
  countEvent(E, link().Doorbell);
  return ~0U;
}

} // namespace gputaint::device

#endif
