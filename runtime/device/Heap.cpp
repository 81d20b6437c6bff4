//===- Heap.cpp - The blocks of the device's malloc -----------------------===//
//
// A block's page may be unknown memory, or be shared with memory that the host
// knows. So `malloc` gives the page a shadow if it has none, and then lifts the
// guard of unknown memory from the block. That also happens before the first
// secret, since the block may outlive it.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Calls.h"
#include "runtime/device/Events.h"
#include "runtime/device/Lookup.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

/// Returns null if the page of \p Address has no record. With \p Takes, that
/// only happens when the pool is used up.
GPUTAINT_INLINE abi::HeapPage *findHeapPage(const abi::HeapPool &Pool,
                                            uint64_t Address, bool Takes) {
  uint64_t Begin = Address & -abi::PageBytes;
  auto Number = uint32_t(Address >> abi::PageShift);
#pragma nounroll
  for (uint32_t Probe = 0; Begin && Probe < Pool.Count; ++Probe) {
    abi::HeapPage *Page = inGlobalMemory<abi::HeapPage>(Pool.Pages) +
                          ((Number + Probe) % Pool.Count);
    uint64_t Owner = loadRelaxed(&Page->Begin);
    if (Takes && Owner == 0)
      __atomic_compare_exchange_n(&Page->Begin, &Owner, Begin, false,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (Owner == 0 || Owner == Begin)
      return Owner || Takes ? Page : nullptr;
  }
  return nullptr;
}

/// One bit of HeapPage::Firsts or HeapPage::Lasts.
struct GranuleBit {
  GPUTAINT_INLINE GranuleBit(uint32_t *Words, uint64_t Address) {
    uint32_t Index = Address % abi::PageBytes / abi::HeapPage::Granule;
    Word = Words + (Index / 32);
    Mask = 1U << Index % 32;
  }

  GPUTAINT_INLINE void set() const {
    __atomic_fetch_or(Word, Mask, __ATOMIC_RELAXED);
  }
  /// Returns whether it was set.
  GPUTAINT_INLINE bool clear() const {
    return (loadRelaxed(Word) & Mask) != 0 &&
           (__atomic_fetch_and(Word, ~Mask, __ATOMIC_RELAXED) & Mask) != 0;
  }

  uint32_t *Word, Mask;
};

/// Makes sure that the page of \p Address has a record and a shadow.
GPUTAINT_INLINE bool adoptPage(const abi::Runtime &RT, uint64_t Address) {
  abi::HeapPage *Page =
      RT.Tables[abi::tableIndex(Address)] == RT.Heap.UnknownTable
          ? nullptr
          : findHeapPage(RT.Heap, Address, true);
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
  uint64_t Last = Begin + Size - 1;
#pragma nounroll
  for (uint64_t At = Begin & -abi::PageBytes; At <= Last; At += abi::PageBytes)
    if (!adoptPage(*RT, At))
      return;
#pragma nounroll
  for (uint64_t At = Begin & -uint64_t(abi::BlockBytes); At <= Last;
       At += abi::BlockBytes) {
    volatile uint16_t &Guard = inGlobalMemory<abi::PageNotes>(
                                   abi::notesOf(entryOf(RT->Tables, At, true)))
                                   ->Guards[abi::blockIndex(At)];
    if (Guard == RT->Heap.UnknownGuard)
      Guard = 0;
  }
  GranuleBit(findHeapPage(RT->Heap, Begin, false)->Firsts, Begin).set();
  GranuleBit(findHeapPage(RT->Heap, Last, false)->Lasts, Last).set();
  deviceFence();
}

/// Cleans the block, and erases its secrets or adds them to \p Residue.
GPUTAINT_OUTLINED void __gputaint_freeing(uint64_t Begin, abi::Event *Residue) {
  constexpr uint32_t Granule = abi::HeapPage::Granule;
  const abi::Runtime *RT = runtime();
  abi::HeapPage *Page = RT ? findHeapPage(RT->Heap, Begin, false) : nullptr;
  if (!Page || !GranuleBit(Page->Firsts, Begin).clear())
    return;
  uint32_t Left = 0;
  uint64_t Entry = entryOf(RT->Tables, Begin, true);
#pragma nounroll
  for (uint64_t At = Begin;;) {
    uint32_t *Word = wordOf(Entry, At), Bit = At % abi::BytesPerWord;
    uint32_t Tainted = loadRelaxed(Word) >> Bit & abi::lowBits(Granule);
    if (Tainted)
      __atomic_fetch_and(Word, ~(Tainted << Bit), __ATOMIC_RELAXED);
    Left += RT->Heap.Erases ? 0 : __builtin_popcount(Tainted);
    for (; Tainted && RT->Heap.Erases; Tainted &= Tainted - 1)
      inGlobalMemory<volatile char>(At)[__builtin_ctz(Tainted)] = 0;
    if (GranuleBit(Page->Lasts, At).clear())
      break;
    At += Granule;
    if (At % abi::PageBytes == 0) {
      Page = findHeapPage(RT->Heap, At, false);
      Entry = entryOf(RT->Tables, At, true);
    }
  }
  if (Left)
    recordEvent(*Residue, link().Doorbell, Left);
  deviceFence();
}

} // extern "C"
