//===- HeapBlocks.h - Where the blocks of the device heap lie ---*- C++ -*-===//
//
// To erase a block or clean its taint, `free` needs the block's size. It is not
// told that, and the host knows none of the blocks. So kernels mark the first
// and the last granule of each block in the abi::HeapPage of its page. A block
// ends at the next mark in Lasts after its start, which may be in a later page.
//
//   granules   . . [ b l o c k ] . [ b ] . .
//   Firsts     0 0   1 0 0 0 0   0   1   0 0
//   Lasts      0 0   0 0 0 0 1   0   1   0 0
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_HEAPBLOCKS_H
#define GPUTAINT_RUNTIME_DEVICE_HEAPBLOCKS_H

#include "common/abi/Runtime.h"
#include "runtime/device/Platform.h"

namespace gputaint::device {

/// A view of the table of abi::HeapPages. Any number of threads may use it.
class HeapBlocks {
public:
  static constexpr uint32_t Granule = abi::HeapPage::Granule;

  /// \p Pages is the address of a hash table with \p Count records.
  GPUTAINT_INLINE HeapBlocks(uint64_t Pages, uint32_t Count)
      : Pages(Pages), Count(Count) {}

  /// Returns the record of the page of \p Address, or null if it has none. With
  /// \p MayCreate a free record is claimed, and null means that none is left.
  GPUTAINT_INLINE abi::HeapPage *pageOf(uint64_t Address,
                                        bool MayCreate) const {
    uint64_t Begin = Address & -abi::PageBytes;
    auto Number = uint32_t(Address >> abi::PageShift);
#pragma nounroll
    for (uint32_t Probe = 0; Begin && Probe < Count; ++Probe) {
      abi::HeapPage *Page =
          inGlobalMemory<abi::HeapPage>(Pages) + ((Number + Probe) % Count);
      uint64_t Owner = loadRelaxed(&Page->Begin);
      if (MayCreate && Owner == 0)
        __atomic_compare_exchange_n(&Page->Begin, &Owner, Begin, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
      if (Owner == 0 || Owner == Begin)
        return Owner || MayCreate ? Page : nullptr;
    }
    return nullptr;
  }

  /// Notes a new block. Returns false if there is no record for one of its
  /// pages.
  GPUTAINT_INLINE bool add(uint64_t Begin, uint64_t Size) const {
    uint64_t Last = Begin + Size - 1;
    // Code that was built without gputaint may have freed a block that lay here
    // without removing its marks, so clear them first.
#pragma nounroll
    for (uint64_t At = Begin; At <= Last; At = (At | (WordBytes - 1)) + 1) {
      abi::HeapPage *Page = pageOf(At, true);
      if (!Page)
        return false;
      uint32_t BlockBits = -bitOf(At);
      if (Last <= (At | (WordBytes - 1)))
        BlockBits &= (2 * bitOf(Last)) - 1;
      clear(Page->Firsts[wordOf(At)], BlockBits);
      clear(Page->Lasts[wordOf(At)], BlockBits);
    }
    __atomic_fetch_or(&pageOf(Begin, false)->Firsts[wordOf(Begin)],
                      bitOf(Begin), __ATOMIC_RELAXED);
    __atomic_fetch_or(&pageOf(Last, false)->Lasts[wordOf(Last)], bitOf(Last),
                      __ATOMIC_RELAXED);
    return true;
  }

  /// Forgets the block at \p Begin, and returns the end of its last granule.
  /// Returns \p Begin if no block is noted there.
  GPUTAINT_INLINE uint64_t take(uint64_t Begin) const {
    abi::HeapPage *Page = pageOf(Begin, false);
    if (!Page || !clear(Page->Firsts[wordOf(Begin)], bitOf(Begin)))
      return Begin;
#pragma nounroll
    for (uint64_t At = Begin; Page;) {
      uint32_t &Word = Page->Lasts[wordOf(At)];
      if (uint32_t Ends = loadRelaxed(&Word) & -bitOf(At)) {
        clear(Word, Ends & -Ends);
        return (At & -WordBytes) +
               (uint64_t(__builtin_ctz(Ends) + 1) * Granule);
      }
      At = (At | (WordBytes - 1)) + 1;
      if (At % abi::PageBytes == 0)
        Page = pageOf(At, false);
    }
    return Begin;
  }

  GPUTAINT_INLINE static void zero(uint64_t Begin, uint64_t End) {
#pragma nounroll
    for (; Begin < End; Begin += Granule)
      *inGlobalMemory<volatile uint64_t>(Begin) = 0;
  }

  /// Zeroes and forgets a thread's share of all the blocks: those that start in
  /// the words of Firsts numbered \p Item, \p Item + \p Stride, and so on.
  GPUTAINT_INLINE void zeroAll(uint64_t Item, uint64_t Stride) const {
    constexpr uint32_t Words = abi::HeapPage::Words;
    for (; Item < uint64_t(Count) * Words; Item += Stride) {
      abi::HeapPage &Page = inGlobalMemory<abi::HeapPage>(Pages)[Item / Words];
      for (uint32_t Firsts = Page.Firsts[Item % Words]; Firsts;
           Firsts &= Firsts - 1) {
        uint64_t Begin = Page.Begin + (Item % Words * WordBytes) +
                         (uint64_t(__builtin_ctz(Firsts)) * Granule);
        zero(Begin, take(Begin));
      }
    }
  }

private:
  /// One word of marks covers this many bytes of the heap.
  static constexpr uint64_t WordBytes = uint64_t(32) * Granule;

  GPUTAINT_INLINE static uint32_t wordOf(uint64_t Address) {
    return Address % abi::PageBytes / WordBytes;
  }
  GPUTAINT_INLINE static uint32_t bitOf(uint64_t Address) {
    return 1U << (Address / Granule % 32);
  }
  /// Clears \p Bits in \p Word, and returns whether any of them was set.
  GPUTAINT_INLINE static bool clear(uint32_t &Word, uint32_t Bits) {
    return (loadRelaxed(&Word) & Bits) != 0 &&
           (__atomic_fetch_and(&Word, ~Bits, __ATOMIC_RELAXED) & Bits) != 0;
  }

  uint64_t Pages;
  uint32_t Count;
};

} // namespace gputaint::device

#endif
