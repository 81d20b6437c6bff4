//===- Arrays.cpp - The calls for shared and local arrays -----------------===//
//
// The pass calls these functions where it knows which array an access goes to.
// It has then found the place in the shadow and checked the bounds itself.
// DeviceCalls.def documents each of them.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Calls.h"
#include "runtime/device/Shadows.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

#ifndef GPUTAINT_LABELS
uint32_t __gputaint_load_array_words(const uint8_t *Cell, uint32_t Size,
                                     uint32_t Align) {
  return loadCells(Cell, Size, Align);
}
#endif

Taints __gputaint_load_array(const uint8_t *Cell, uint32_t Phase, uint32_t Size,
                             uint32_t Align, uint32_t Flags) {
  return loadOnChip(
      {const_cast<uint8_t *>(Cell), Phase, {0, Size, Align, Flags}});
}

void __gputaint_store_array(uint8_t *Cell, uint32_t Phase, uint32_t Size,
                            uint32_t Align, uint32_t Flags, Taints Set,
                            uint32_t Covered) {
  if (!(Flags & AccessFlags::Uncached) || join(Set) | Covered)
    storeOnChip({Cell, Phase, {0, Size, Align, Flags}}, Set, Covered);
}

void __gputaint_mark_array(uint32_t *Tail, uint32_t Set) {
  // A clean value goes to the tail's first word, which nothing relies on.
  // Choosing the address takes fewer instructions than a branch would.
  Tail[Set ? abi::hasHeldSecretWord(MapLayout) : 0] = Set;
}

void __gputaint_compute_now(uint32_t Value) { computeNow(Value); }

void __gputaint_note_miss(abi::Event *Events, uint32_t Number) {
  if (__builtin_expect(Number != 0, false) && isActive())
    recordMiss(Events[(Number & ~abi::MissedByStore) - 1]);
}

} // extern "C"
