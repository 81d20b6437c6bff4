//===- Heap.cpp - The blocks of the device's malloc -----------------------===//
//
// A block's page may be unknown memory, or be shared with memory that the host
// knows. So `malloc` gives the page a shadow if it has none, and then lifts the
// guard of unknown memory from the block. That also happens before the first
// secret, since the block may outlive it.
//
// In mode `erase` there is no map. The block is only noted, and `free` zeroes
// it.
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

/// Makes sure that the page of \p Address has a record and a shadow.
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

/// A block for which the pool has no room stays unknown memory.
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

/// Cleans the block. If it holds a secret, this either zeroes all of it, since
/// holes would show where the secret was, or adds the secret to \p Residue.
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
