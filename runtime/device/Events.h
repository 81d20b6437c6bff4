//===- Events.h - Records findings for the host -----------------*- C++ -*-===//
//
// A finding on the device is a few atomic updates of the abi::Event that
// belongs to its place in the code. The first occurrence also notes its thread,
// and rings the doorbell. common/abi/Events.h describes the records.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_EVENTS_H
#define GPUTAINT_RUNTIME_DEVICE_EVENTS_H

#include "common/abi/Events.h"
#include "runtime/device/Link.h"
#include "runtime/device/Lookup.h"

namespace gputaint::device {

/// Tells the host that \p E has something to read. The fence makes this
/// thread's writes to the event visible first.
GPUTAINT_INLINE void ringDoorbell(uint64_t Doorbell, const abi::Event &E) {
  deviceFence();
  *inGlobalMemory<uint32_t>(Doorbell) =
      abi::ringOf(reinterpret_cast<uint64_t>(&E));
}

/// Adds \p Seen, an abi::seenLabels(), to \p E. Without labels it does nothing.
GPUTAINT_INLINE void noteLabels(abi::Event &E, uint32_t Seen) {
  if constexpr (MapLayout.HasLabels)
    __atomic_fetch_or(reinterpret_cast<uint32_t *>(&E.Labels), Seen,
                      __ATOMIC_RELAXED);
}

/// Counts one occurrence of \p E. The first one also records its thread and
/// \p Origin, and rings the doorbell.
GPUTAINT_INLINE void countEvent(abi::Event &E, uint64_t Doorbell,
                                uint32_t Origin = 0) {
  if (__atomic_fetch_add(&E.Count, 1, __ATOMIC_RELAXED) != 0)
    return;
  // The volatile keeps the stores apart. Merged into one wide store, they would
  // need an aligned group of registers.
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

/// Counts a store that leaks. Bit N of \p Mask says that the byte at \p Address
/// + N is secret, and N is less than abi::MaxAccessBytes.
GPUTAINT_INLINE void recordLeak(abi::Event &E, uint64_t Doorbell,
                                uint64_t Address, uint32_t Mask, uint32_t Seen,
                                uint32_t Origin = 0) {
  uint64_t Key = abi::leakKey(Address, Mask);
  __atomic_fetch_max(&E.Greatest, Key, __ATOMIC_RELAXED);
  __atomic_fetch_max(&E.InvertedLeast, ~Key, __ATOMIC_RELAXED);
  recordEvent(E, Doorbell, __builtin_popcount(Mask), Seen, Origin);
}

/// Records that an access has missed its array. Many accesses need this code,
/// so it is as short as possible: it does not count, or note the thread.
GPUTAINT_INLINE void recordMiss(abi::Event &E) {
  E.Count = 1;
  ringDoorbell(link().Doorbell, E);
}

/// Records in \p E that taint cannot be followed here, and returns the taint to
/// assume for the result, which is all bits. While the process has no secret it
/// records nothing, and returns 0.
GPUTAINT_INLINE uint32_t reportUntracked(abi::Event &E) {
  if (!isActive())
    return 0;
  countEvent(E, link().Doorbell);
  return ~0U;
}

} // namespace gputaint::device

#endif
