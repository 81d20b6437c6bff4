//===- Track.cpp - The calls that tracked code makes ----------------------===//
//
// The pass inlines these with constant arguments, which leaves only the case
// at hand. A mask has one bit for each byte of the access.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Block.h"
#include "runtime/device/Place.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_INLINE bool mayBeFirstThread() {
  return __builtin_expect(!(blockIndex().X | threadIndex().X), false);
}

GPUTAINT_INLINE bool isFirstThread() {
  Index3 Block = blockIndex(), Thread = threadIndex();
  return !(Block.X | Block.Y | Block.Z | Thread.X | Thread.Y | Thread.Z);
}

GPUTAINT_OUTLINED void logStart(abi::KernelRecord &Kernel) {
  if (abi::Runtime *RT = runtime();
      isFirstThread() && RT && loadRelaxed(&RT->SecretsLive))
    appendFlow(*RT, abi::Flow::Start,
               __atomic_fetch_add(&Kernel.Launches, 1, __ATOMIC_RELAXED),
               Kernel.Site);
}

/// A kept hint is the distance from NoRegion, so that it can start at 0.
GPUTAINT_OUTLINED Region *renewHint(uint64_t Address, uint64_t *Kept) {
  Region *R = findRegion(Address);
  if (R->Size && threadIndex().X == 0)
    __atomic_store_n(Kept, number(R) - number((const Region *)&NoRegion),
                     __ATOMIC_RELAXED);
  return R;
}

} // namespace

extern "C" {

void *__gputaint_resolve(const void *Pointer, uint64_t *Kept) {
  auto *Last = inGlobalMemory<Region>(number((const Region *)&NoRegion) +
                                      loadRelaxed(Kept));
  return __builtin_expect(number(Pointer) - loadInvariant(Last->Begin) <
                              loadInvariant(Last->Size),
                          true)
             ? Last
             : renewHint(number(Pointer), Kept);
}

/// The launch may read from the region that \p Hint names. \p ByAll says that
/// every thread makes this call.
void __gputaint_reads(void *Hint, uint32_t ByAll) {
  auto *R = static_cast<Region *>(Hint);
  if ((!ByAll || mayBeFirstThread()) && loadInvariant(R->Node))
    log(R->Reads, abi::Flow::Read, R->Node, 0);
}

/// Every thread of a kernel calls this.
void __gputaint_enter(abi::KernelRecord *Kernel) {
  if (mayBeFirstThread())
    logStart(*Kernel);
}

/// The host may change its word at any time, so with \p Together the block
/// agrees on the answer. \p Borrowed is as for broadcast(), or empty.
uint32_t __gputaint_is_idle(uint32_t Together,
                            [[maybe_unused]] unsigned char *Borrowed,
                            [[maybe_unused]] uint64_t Size) {
  bool IsIdle = linkState() & abi::IsIdle;
#ifdef __AMDGPU__
  // Its barriers pair up wherever they are, and tracking adds them only for
  // shared memory.
  return Together && Size ? broadcast(IsIdle, Borrowed, Size) : IsIdle;
#else
  return Together ? __nvvm_bar0_and(IsIdle) : IsIdle;
#endif
}

uint32_t __gputaint_load(uint32_t Kind, void *Origin, uint64_t Extent,
                         uint32_t *Shadow, const void *Pointer, uint32_t Size,
                         uint32_t Align, const void *Site, uint32_t Fences) {
  Place P{Space(Kind), Origin, Extent, Shadow};
  if (Fences & abi::FenceBefore)
    deviceFence();
  return P.access({number(Pointer), Size, Align, 0, 0, number(Site)}, true);
}

/// The taint of \p Count loads together, each \p Stride bytes after the last.
uint32_t __gputaint_load_series(uint32_t Kind, void *Origin, uint64_t Extent,
                                uint32_t *Shadow, const void *Pointer,
                                uint32_t Size, uint32_t Align, const void *Site,
                                uint32_t Count, uint32_t Stride) {
  return Place{Space(Kind), Origin, Extent, Shadow}.loadSeries(
      {number(Pointer), Size, Align, 0, 0, number(Site)}, Count, Stride);
}

/// Taints the bytes in \p Set and cleans those in \p Clear. FenceAfter orders
/// the former before the program's store, and FenceBefore the latter after it.
/// Returns those of the former that are to arrive as zeros.
uint32_t __gputaint_store(uint32_t Kind, void *Origin, uint64_t Extent,
                          uint32_t *Shadow, const void *Pointer, uint32_t Size,
                          uint32_t Align, const void *Site, uint32_t Fences,
                          uint32_t Set, uint32_t Clear) {
  Place P{Space(Kind), Origin, Extent, Shadow};
  if (Fences && !(Set | Clear))
    return 0;
  if (Fences & abi::FenceBefore)
    deviceFence();
  uint32_t Withheld =
      P.access({number(Pointer), Size, Align, Set, Clear, number(Site)}, false);
  if (Fences & abi::FenceAfter)
    deviceFence();
  return Withheld;
}

/// \p Word with zeros for the bytes that the low four bits of \p Mask name.
uint32_t __gputaint_withhold(uint32_t Word, uint32_t Mask) {
  return Word & ~(((Mask & 15) * 0x204081 & 0x01010101) * 0xff);
}

void __gputaint_check(uint32_t Kind, const void *Site, uint32_t Tainted) {
  if (__builtin_expect(Tainted, false))
    report(Finding(Kind), number(Site), 0, 0);
}

uint32_t __gputaint_untracked(const void *Site) { return giveUp(number(Site)); }

} // extern "C"
