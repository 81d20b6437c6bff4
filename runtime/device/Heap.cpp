//===- Heap.cpp - The blocks of the device's malloc -----------------------===//

#include "runtime/device/TaintMap.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

/// Returns the former bits of \p Size bytes that share a word.
GPUTAINT_INLINE uint32_t change(const uint32_t *Words, uint64_t Address,
                                uint32_t Size, uint32_t Set, uint32_t Clear) {
  return updateBitmap(bitmapOf(Words, Address),
                      {Address, Size, Size, Set, Clear, 0});
}

} // namespace

extern "C" {

/// A block for which the table has no room stays unknown memory.
GPUTAINT_OUTLINED void __gputaint_allocated(uint64_t Begin, uint64_t Size) {
  uint64_t Last = Begin + (Size < 2 ? 1 : Size - 1);
  for (uint64_t At = Begin & -abi::HeapPage::Bytes; At <= Last;
       At += abi::HeapPage::Bytes)
    if (!Size || !findHeapPage(At, true))
      return;
  change(findHeapPage(Begin)->Ends, Begin, 1, 1, 0);
  change(findHeapPage(Last)->Ends, Last, 1, 1, 0);
}

GPUTAINT_OUTLINED void __gputaint_freeing(uint64_t Begin, const void *Site) {
  abi::HeapPage *Page = findHeapPage(Begin);
  if (!Page || !change(Page->Ends, Begin, 1, 0, 1))
    return;
  for (uint64_t At = Begin, Ends = 0; !Ends;) {
    Page = findHeapPage(At);
    uint32_t Size = abi::BytesPerWord - (At % abi::BytesPerWord);
    Ends = change(Page->Ends, At, Size, 0, 0);
    Size = Ends ? __builtin_ctzll(Ends) + 1 : Size;
    change(Page->Ends, At, Size, 0, abi::lowBits(Size));
    uint32_t Tainted = change(Page->Taint, At, Size, 0, abi::lowBits(Size));
    if (Tainted && !runtime()->Erases) {
      log(Page->Page.Reads, abi::Flow::Read, Page->Page.Node, 0);
      report(Finding::Residue, number(Site), 0, Tainted);
    }
    for (; Tainted && runtime()->Erases; Tainted &= Tainted - 1)
      inGlobalMemory<volatile char>(At)[__builtin_ctz(Tainted)] = 0;
    At += Size;
  }
  deviceFence();
}

} // extern "C"
