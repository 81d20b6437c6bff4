//===- SharedShadows.cpp - Shadows of shared memory -----------------------===//

#include "runtime/device/Block.h"
#include "runtime/device/TaintMap.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

/// Returns the first of \p Count adjacent chunks, plus one; or 0.
GPUTAINT_INLINE uint32_t takeChunks(abi::Runtime &RT, uint32_t Count) {
  constexpr uint32_t Sweeps = 64;
  auto *Taken = inGlobalMemory<uint64_t>(RT.ScratchTaken);
  uint64_t Run = (uint64_t(1) << Count) - 1;
  for (uint32_t Try = 0; Try < Sweeps * RT.ScratchPools; ++Try) {
    uint32_t Pool =
        (processorId() * abi::PoolsPerProcessor + Try) % RT.ScratchPools;
    uint64_t Seen = __atomic_fetch_or(Taken + Pool, 0, __ATOMIC_RELAXED);
    for (uint32_t First = 0; First + Count <= abi::ChunksPerPool;) {
      if (Seen & Run << First)
        ++First;
      else if (__atomic_compare_exchange_n(Taken + Pool, &Seen,
                                           Seen | Run << First, false,
                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return (Pool * abi::ChunksPerPool) + First + 1;
    }
  }
  return 0;
}

GPUTAINT_INLINE uint32_t chunksFor(uint32_t Words) {
  return ((Words + 1) * sizeof(uint32_t) + abi::ScratchChunkBytes - 1) /
         abi::ScratchChunkBytes;
}

} // namespace

extern "C" {

/// Every thread of the block calls this first.
void __gputaint_clear_shared_shadow(uint32_t *Shadow, uint32_t Words) {
#pragma nounroll
  for (uint32_t I = threadRank(); I < Words; I += blockThreads())
    Shadow[I] = 0;
  blockBarrier();
}

/// Every thread of the block calls this first. Returns \p Words clean words of
/// global memory, or null; then each shared access falls under rule 9.
uint32_t *__gputaint_lease_shared_shadow(uint32_t Words,
                                         unsigned char *Borrowed,
                                         uint64_t BorrowedSize) {
  abi::Runtime *RT = runtime();
  if (!RT || BorrowedSize == 0)
    return nullptr;
  uint32_t Chunk = 0;
  if (threadRank() == 0) {
    Chunk = takeChunks(*RT, chunksFor(Words));
    deviceFence();
  }
  Chunk = broadcast(Chunk, Borrowed, BorrowedSize);
  if (Chunk == 0)
    return nullptr;
  auto *Lease = inGlobalMemory<uint32_t>(
      RT->Scratch + (uint64_t(Chunk - 1) * abi::ScratchChunkBytes));
  if (threadRank() == 0)
    Lease[0] = blockThreads();
  __gputaint_clear_shared_shadow(Lease + 1, Words);
  return Lease + 1;
}

/// \p Lanes call this together, once no other thread is left. Clears the
/// shadow, and returns whether the \p Extent bytes that it covers may hold a
/// secret.
uint32_t __gputaint_take_shared_taint(uint32_t *Shadow, uint64_t Extent,
                                      LaneMask Lanes) {
  uint32_t Seen = !runtime() || Extent == 0;
#pragma nounroll
  for (uint32_t I = rankAmong(Lanes); I < abi::wordsFor(Extent);
       I += countOf(Lanes)) {
    Seen |= loadRelaxed(Shadow + I);
    Shadow[I] = 0;
  }
  return anyAmong(Lanes, Seen != 0);
}

/// Every thread of the block calls this last.
void __gputaint_return_shared_shadow(uint32_t *Shadow, uint32_t Words) {
  if (!Shadow || !isLastOut(Shadow - 1))
    return;
  abi::Runtime &RT = *runtime();
  uint64_t Chunk = (number(Shadow) - RT.Scratch) / abi::ScratchChunkBytes;
  uint64_t Run = (uint64_t(1) << chunksFor(Words)) - 1;
  deviceFence();
  __atomic_fetch_and(inGlobalMemory<uint64_t>(RT.ScratchTaken) +
                         (Chunk / abi::ChunksPerPool),
                     ~(Run << Chunk % abi::ChunksPerPool), __ATOMIC_RELAXED);
}

} // extern "C"
