//===- Erase.cpp - The calls of the erasure epilogue ----------------------===//
//
// These functions zero a block's shared memory as the block ends, which is safe
// only once no thread needs it any more. A barrier would ensure that, but one
// at the exit could pair with a barrier in the kernel's body and wipe live
// data. Where the pass cannot rule that out, each thread counts itself out and
// leaves, and the last one wipes, with the lanes that leave together with it.
//
// None of this needs the host runtime. See docs/design/erasure.md.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Block.h"
#include "runtime/device/Calls.h"

using namespace gputaint::device;

namespace {

constexpr uint32_t CounterSlots = MaxResidentBlocks, SlotsPerProcessor = 32;
/// The counters for blocks that have no room for one in shared memory.
GPUTAINT_GLOBAL uint32_t Counters[CounterSlots];

using Chunk = uint32_t __attribute__((vector_size(16), may_alias));

/// Zeroes the share of a range that falls to worker \p Rank of \p Workers. The
/// aligned middle is zeroed in chunks, and the two ends byte by byte. If the
/// size and the alignment are constants, the code for the ends often folds
/// away.
GPUTAINT_INLINE void wipe(unsigned char *Begin, uint32_t Size,
                          uint32_t Alignment, uint32_t Rank, uint32_t Workers) {
  constexpr uint32_t FewChunks = 4;
  uint32_t Head = Alignment >= sizeof(Chunk)
                      ? 0
                      : -reinterpret_cast<uint64_t>(Begin) % sizeof(Chunk);
  Head = Head < Size ? Head : Size;
  uint32_t Body = (Size - Head) / sizeof(Chunk) * sizeof(Chunk);
  if (Alignment >= sizeof(Chunk) && Size <= FewChunks * sizeof(Chunk)) {
    // For so few chunks, it is cheaper for every worker to store all of them
    // than to work out its share.
    for (uint32_t I = 0; I < FewChunks * sizeof(Chunk); I += sizeof(Chunk))
      if (I < Body)
        *reinterpret_cast<Chunk *>(Begin + I) = Chunk{};
  } else {
#pragma nounroll
    for (uint32_t I = Rank * sizeof(Chunk); I < Body;
         I += Workers * sizeof(Chunk))
      *reinterpret_cast<Chunk *>(Begin + Head + I) = Chunk{};
  }
#pragma nounroll
  for (uint32_t I = Rank; I < Size - Body; I += Workers)
    Begin[I < Head ? I : I + Body] = 0;
}

} // namespace

extern "C" {

void __gputaint_count_in(uint32_t *Counter) {
  if (threadRank() == 0)
    *Counter = blockThreads();
  blockBarrier();
}

/// Thread 0 claims a slot of Counters that holds zero. The slot is free again
/// when the last thread has counted itself out, so no call has to release it.
uint32_t *__gputaint_lease_counter(unsigned char *Borrowed,
                                   uint64_t BorrowedSize) {
  if (BorrowedSize == 0)
    return nullptr;
  auto *Slots = (uint32_t *)Counters;
  uint32_t Slot = processorId() * SlotsPerProcessor;
  if (threadRank() == 0)
    for (uint32_t Free = 0; !__atomic_compare_exchange_n(
             Slots + (Slot % CounterSlots), &Free, blockThreads(), false,
             __ATOMIC_RELAXED, __ATOMIC_RELAXED);
         Free = 0)
      ++Slot;
  return Slots + (broadcast(Slot, Borrowed, BorrowedSize) % CounterSlots);
}

uint64_t __gputaint_count_out(uint32_t *Counter) {
  return Counter ? convergedLanesIfAny(isLastOut(Counter)) : 0;
}

void __gputaint_wipe_shared(unsigned char *Begin, uint64_t Size,
                            uint32_t Alignment, uint64_t Lanes) {
  wipe(Begin, Size, Alignment, rankAmong(Lanes), countOf(Lanes));
}

#ifdef __NVPTX__
void __gputaint_wait_for_block() { __nvvm_barrier_sync(0); }

uint32_t __gputaint_rank_in_block() {
  Index3 T = freshThreadIndex(), Block = blockSize();
  return (((T.Z * Block.Y) + T.Y) * Block.X) + T.X;
}

void __gputaint_wipe_together(unsigned char *Begin, uint64_t Size,
                              uint32_t Alignment, uint32_t Rank) {
  wipe(Begin, Size, Alignment, Rank, blockThreads());
}
#endif

void __gputaint_wipe_local(unsigned char *Begin, uint64_t Size,
                           uint32_t Alignment) {
  wipe(Begin, Size, Alignment, 0, 1);
  keepStores(Begin);
}

} // extern "C"
