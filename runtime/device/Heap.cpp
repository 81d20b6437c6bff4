//===- Heap.cpp - The blocks of the device's malloc -----------------------===//
//
// The host never sees a kernel's `malloc`, so kernels put those blocks on the
// taint map themselves. A block's page may be unknown memory, or be shared with
// memory that the host knows. So after `malloc` the page gets a bitmap if it
// has none, and the block loses the guard of unknown memory. That is done even
// before the process has a secret, because the block may get one later.
//
// In mode `erase` there is no map. The block's extent is only noted, so that
// `free` can zero it.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Calls.h"
#include "runtime/device/Events.h"
#include "runtime/device/HeapBlocks.h"
#include "runtime/device/Shadows.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_INLINE HeapBlocks blocksOf(const abi::Runtime &RT) {
  return {RT.Heap.Pages, RT.Heap.Count};
}

GPUTAINT_INLINE HeapBlocks blocksOf(const abi::ErasureLink &Link) {
  return {Link.HeapPages, uint32_t(Link.HeapPageCount)};
}

/// Makes sure that the page of \p Address has a record and a bitmap of its own.
/// Returns false if the records are used up, or the map has no table there.
GPUTAINT_INLINE bool adoptPage(const abi::Runtime &RT, uint64_t Address) {
  abi::HeapPage *Page =
      RT.Tables[abi::tableIndex(Address)] == RT.Heap.UnknownTable
          ? nullptr
          : blocksOf(RT).pageOf(Address, true);
  if (uint64_t Unknown = RT.Heap.UnknownEntry; Page)
    __atomic_compare_exchange_n(entrySlot(RT.Tables, Address), &Unknown,
                                Page->SpareEntry, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  return Page != nullptr;
}

} // namespace

extern "C" {

/// If the heap's pool has no room for the block's pages, the block stays
/// unknown memory, and a secret that is stored in it is reported.
GPUTAINT_OUTLINED void __gputaint_allocated(uint64_t Begin, uint64_t Size) {
  const abi::Runtime *RT = runtime();
  if (!RT || !Begin || !Size || !RT->Heap.Count)
    return;
  blocksOf(*RT).add(Begin, Size);
  uint64_t Last = Begin + Size - 1;
#pragma nounroll
  for (uint64_t At = Begin & -abi::PageBytes; At <= Last; At += abi::PageBytes)
    if (!adoptPage(*RT, At))
      return;
#pragma nounroll
  for (uint64_t At = Begin & -uint64_t(abi::BlockBytes); At <= Last;
       At += abi::BlockBytes) {
    volatile uint16_t &Guard =
        inGlobalMemory<abi::PageNotes>(
            MapLayout.notesOf(entryOf(RT->Tables, At, true)))
            ->Guards[abi::blockIndex(At)];
    if (Guard == RT->Heap.UnknownGuard)
      Guard = 0;
  }
  deviceFence();
}

/// Removes the taint of the block at \p Begin. If the block held a secret, it
/// is either zeroed or recorded in \p Residue, as abi::HeapPool::Erases says.
/// It is zeroed whole, because holes would show where the secret was.
GPUTAINT_OUTLINED void __gputaint_freeing(uint64_t Begin, abi::Event *Residue) {
  constexpr uint32_t Granule = HeapBlocks::Granule;
  static_assert(Granule == 8);
  const abi::Runtime *RT = runtime();
  if (!RT)
    return;
  uint64_t End = blocksOf(*RT).take(Begin);
  uint32_t SecretBytes = 0, Joined = 0;
#pragma nounroll
  for (uint64_t At = Begin; At < End; At += Granule) {
    Taints Old = takeEightBytes(entryOf(RT->Tables, At, true), At);
    SecretBytes += __builtin_popcount(taintedBytes(Old));
    Joined |= join(Old);
  }
  if (RT->Heap.Erases == abi::HeapPool::All ||
      (RT->Heap.Erases == abi::HeapPool::WithSecrets && SecretBytes))
    HeapBlocks::zero(Begin, End);
  else if (SecretBytes)
    recordEvent(*Residue, link().Doorbell, SecretBytes, labelsIn(Joined));
  deviceFence();
}

GPUTAINT_OUTLINED void __gputaint_note_block(uint64_t Begin, uint64_t Size) {
  abi::ErasureLink &Link = *__gputaint_link_for_erasure();
  if (Begin && Size && !blocksOf(Link).add(Begin, Size))
    Link.MissedBlock = 1;
  deviceFence();
}

GPUTAINT_OUTLINED void __gputaint_wipe_block(uint64_t Begin) {
  HeapBlocks::zero(Begin, blocksOf(*__gputaint_link_for_erasure()).take(Begin));
  // The zeros must land before the stores of the block's next owner.
  deviceFence();
}

} // extern "C"
