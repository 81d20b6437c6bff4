//===- SharedShadows.cpp - Shadows of shared memory -----------------------===//
//
// These functions give a block the shadow of its shared memory as it starts,
// and take it back as it ends. A shadow that fits in shared memory only has to
// be cleared. Any other is leased from scratch memory, in which a bit mask for
// each pool says which chunks are taken; see common/abi/OnChip.h.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Block.h"
#include "runtime/device/Calls.h"
#include "runtime/device/Link.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

using Chunk16 =
    uint32_t __attribute__((vector_size(abi::ShadowAlignment), may_alias));

constexpr uint32_t ChunkBytes = abi::scratchChunkBytes(MapLayout);

/// A lease starts with the counter of its block's threads, which is padded so
/// that the shadow after it stays aligned.
constexpr uint32_t LeaseHeader = abi::ShadowAlignment;

/// The stand-in for a lease that failed. Even an access that has missed its
/// array reads the shadow, so this is as long as the longest such read.
alignas(abi::ShadowAlignment) GPUTAINT_GLOBAL uint8_t
    SpareShadow[abi::shadowBytesFor(MapLayout, abi::MaxSpan) +
                abi::ShadowAlignment];

/// Returns a mask of the lowest \p Count chunks of a pool. \p Count is from 1
/// to abi::ChunksPerPool.
GPUTAINT_INLINE uint64_t runOf(uint32_t Count) {
  return ~uint64_t(0) >> (abi::ChunksPerPool - Count) % abi::ChunksPerPool;
}

/// Leases \p Count adjacent chunks, and returns the number of the first plus
/// one. Returns 0 if many sweeps over all the pools have found no room.
GPUTAINT_INLINE uint32_t takeChunks(abi::Runtime &RT, uint32_t Count) {
  constexpr uint32_t Sweeps = 64;
  auto *Taken = inGlobalMemory<uint64_t>(RT.ScratchTaken);
  uint64_t Run = runOf(Count);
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

GPUTAINT_INLINE uint32_t chunksFor(uint32_t Bytes) {
  return (LeaseHeader + Bytes + ChunkBytes - 1) / ChunkBytes;
}

} // namespace

extern "C" {

void __gputaint_clear_shared_shadow(uint8_t *Shadow, uint32_t Bytes) {
  // A small shadow takes fewer instructions if each row of the block clears all
  // of it than if the threads first work out their ranks.
  constexpr uint32_t Small = 1024;
  uint32_t First = Bytes <= Small ? threadIndex().X : threadRank(),
           Step = Bytes <= Small ? blockSize().X : blockThreads();
#pragma nounroll
  for (uint32_t At = First * sizeof(Chunk16); At < Bytes;
       At += Step * sizeof(Chunk16))
    *reinterpret_cast<Chunk16 *>(Shadow + At) = Chunk16{} + link().Stale;
  blockBarrier();
}

uint8_t *__gputaint_lease_shared_shadow(uint32_t Bytes, uint8_t *Borrowed,
                                        uint64_t BorrowedSize) {
  abi::Runtime *RT = runtime();
  if (!RT || BorrowedSize == 0)
    return nullptr;
  uint32_t Chunk = 0;
  if (threadRank() == 0) {
    Chunk = takeChunks(*RT, chunksFor(Bytes));
    deviceFence();
  }
  Chunk = broadcast(Chunk, Borrowed, BorrowedSize);
  if (Chunk == 0)
    return nullptr;
  auto *Lease =
      inGlobalMemory<uint8_t>(RT->Scratch + (uint64_t(Chunk - 1) * ChunkBytes));
  if (threadRank() == 0)
    *reinterpret_cast<uint32_t *>(Lease) = blockThreads();
  __gputaint_clear_shared_shadow(Lease + LeaseHeader, Bytes);
  return Lease + LeaseHeader;
}

void __gputaint_return_shared_shadow(uint8_t *Shadow, uint32_t Bytes) {
  if (!Shadow || !isLastOut(reinterpret_cast<uint32_t *>(Shadow - LeaseHeader)))
    return;
  abi::Runtime &RT = *runtime();
  uint64_t Chunk = (addressOf(Shadow) - RT.Scratch) / ChunkBytes;
  deviceFence();
  __atomic_fetch_and(inGlobalMemory<uint64_t>(RT.ScratchTaken) +
                         (Chunk / abi::ChunksPerPool),
                     ~(runOf(chunksFor(Bytes)) << Chunk % abi::ChunksPerPool),
                     __ATOMIC_RELAXED);
}

uint8_t *__gputaint_spare_shadow() { return (uint8_t *)SpareShadow; }

void __gputaint_describe_shared(const void *, uint8_t *, uint32_t) {}

uint32_t __gputaint_take_shared_taint(uint8_t *Shadow, uint32_t Bytes,
                                      uint64_t Lanes) {
  uint32_t Seen = !runtime() || Bytes == 0;
#pragma nounroll
  for (uint32_t At = rankAmong(Lanes) * sizeof(Chunk16); At < Bytes;
       At += countOf(Lanes) * sizeof(Chunk16)) {
    auto &Cells = *reinterpret_cast<Chunk16 *>(Shadow + At);
    Seen |= __builtin_reduce_or(Cells);
    Cells = Chunk16{};
  }
  return anyAmong(Lanes, Seen != 0);
}

} // extern "C"
