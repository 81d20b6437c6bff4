//===- Arrays.cpp - The calls for shared and local arrays -----------------===//
//
// The pass has checked the bounds, and found the word and the bit at which the
// access starts; see passes/map/Arrays.h. Otherwise each call is like the one
// in Track.cpp that has its name without `_array`.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Place.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_GLOBAL uint32_t SpareShadow[abi::wordsFor(abi::MaxSpan)];

/// The word with the last bit of an access, which may be the one with its
/// first.
GPUTAINT_INLINE uint32_t *lastWord(uint32_t *Word, uint32_t Bit,
                                   uint32_t Size) {
  return Word + (((Bit % abi::BytesPerWord) + Size - 1) / abi::BytesPerWord);
}

/// Like updateWord(), with fewer branches.
GPUTAINT_INLINE void updateOnChip(uint32_t *Word, uint32_t Set, uint32_t Range,
                                  bool IsLocal) {
  if (IsLocal) {
    *Word = (*Word & ~Range) | Set;
    return;
  }
  if (uint32_t Old = loadRelaxed(Word) & Range; Old != Set)
    if (__atomic_fetch_or(Word, Set, __ATOMIC_RELAXED); Old & ~Set)
      __atomic_fetch_and(Word, Set | ~Range, __ATOMIC_RELAXED);
}

} // namespace

extern "C" {

/// Nothing writes to it.
uint32_t *__gputaint_spare_shadow() { return (uint32_t *)SpareShadow; }

uint32_t __gputaint_has_secrets() {
  bool IsIdle = linkState() & abi::IsIdle;
  return runtime() && !IsIdle;
}

uint32_t __gputaint_load_array(uint32_t IsLocal, uint32_t *Word, uint32_t Bit,
                               uint32_t Missed, uint32_t Size, uint32_t Align,
                               uint32_t Fences) {
  if (Fences & abi::FenceBefore && !IsLocal)
    blockFence();
  uint32_t *Last = lastWord(Word, Bit, Size);
  uint32_t Low = IsLocal ? *Word : loadRelaxed(Word), High = Low;
  if (Align < Size)
    High = IsLocal ? *Last : loadRelaxed(Last);
  return (__builtin_elementwise_fshr(High, Low, Bit) | Missed) &
         abi::lowBits(Size);
}

uint32_t __gputaint_load_series_array(uint32_t IsLocal, const uint32_t *Word,
                                      uint32_t Bit, uint32_t Missed,
                                      uint32_t Size, uint32_t /*Align*/,
                                      uint32_t Count, uint32_t Stride) {
  return readSeries(Word, Bit, Size, Count, Stride, IsLocal) |
         (Missed & abi::lowBits(Size));
}

void __gputaint_store_array(uint32_t IsLocal, uint32_t *Word, uint32_t Bit,
                            uint32_t Missed, uint32_t Size, uint32_t Align,
                            uint32_t Fences, uint32_t Set, uint32_t Clear) {
  Fences = IsLocal ? 0 : Fences;
  uint32_t Range = (Set | Clear) & ~Missed;
  Set &= ~Missed;
  if (Fences && !Range)
    return;
  if (Fences & abi::FenceBefore)
    blockFence();
  Bit %= abi::BytesPerWord;
  updateOnChip(Word, Set << Bit, Range << Bit, IsLocal);
  if (Align < Size)
    updateOnChip(lastWord(Word, Bit, Size),
                 __builtin_elementwise_fshl(0U, Set, Bit),
                 __builtin_elementwise_fshl(0U, Range, Bit), IsLocal);
  if (Fences & abi::FenceAfter)
    blockFence();
}

/// \p Store and \p Load are offsets from \p Sites, or 0.
void __gputaint_note_strays(const char *Sites, uint32_t Store, uint32_t Load) {
  abi::Runtime *RT = runtime();
  if (__builtin_expect(!(Store | Load), true) || !RT)
    return;
  if (Store)
    noteStray(*RT, false, number(Sites + Store));
  if (Load)
    noteStray(*RT, true, number(Sites + Load));
}

} // extern "C"
