//===- TaintWords.h - One word of the map, in either layout -----*- C++ -*-===//
//
// A 32-bit word of the map has the taint of 32 bytes, or with labels of four.
// The host and its service kernel work on both layouts with the same code, and
// these functions hold all that differs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_TAINTWORDS_H
#define GPUTAINT_COMMON_ABI_TAINTWORDS_H

#include "common/abi/Labels.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// One word of the map covers bytesPerWord() bytes of memory, which is 2 to the
/// power of wordShift().
constexpr uint32_t wordShift(Layout Map) { return Map.HasLabels ? 2 : 5; }
constexpr uint32_t bytesPerWord(Layout Map) { return 1U << wordShift(Map); }

constexpr uint64_t wordsFor(Layout Map, uint64_t Bytes) {
  return (Bytes + bytesPerWord(Map) - 1) >> wordShift(Map);
}

/// Returns where in a bitmap, in bytes, the word lies that holds the taint of
/// the byte at \p Offset in the memory that the bitmap covers.
constexpr uint64_t wordOffset(Layout Map, uint64_t Offset) {
  return (Offset >> wordShift(Map)) * sizeof(uint32_t);
}

/// Returns a word in which every byte has the taint \p Labels.
constexpr uint32_t wordOfLabels(Layout Map, LabelSet Labels) {
  return Map.HasLabels || !Labels ? Labels * 0x01010101U : ~0U;
}

/// Returns the joined taint of all the bytes in \p Word. In a map without
/// labels, any set bit counts as EveryLabel.
constexpr LabelSet labelsIn(Layout Map, uint32_t Word) {
  if (!Map.HasLabels)
    return Word ? EveryLabel : 0;
  Word |= Word >> 16;
  return LabelSet(Word | Word >> 8);
}

/// Returns \p Word with all the bits set of each byte that has any taint.
constexpr uint32_t wholeBytes(Layout Map, uint32_t Word) {
  // The sum carries into a byte's top bit if any of its lower bits is set.
  constexpr uint32_t Low = 0x7f7f7f7f;
  return Map.HasLabels ? (((((Word & Low) + Low) | Word) & ~Low) >> 7) * 0xff
                       : Word;
}

/// Returns a mask with bit N set if the word's Nth byte has any taint.
constexpr uint32_t maskOfBytes(Layout Map, uint32_t Word) {
  // The product gathers the lowest bit of each byte in the top four bits.
  return Map.HasLabels ? (wholeBytes(Map, Word) & 0x01010101) * 0x10204080 >> 28
                       : Word;
}

/// Returns a word with all the bits set of the bytes that \p Mask picks. This
/// is the reverse of maskOfBytes().
constexpr uint32_t wordOfMask(Layout Map, uint32_t Mask) {
  return Map.HasLabels ? ((Mask & 15) * 0x204081 & 0x01010101) * 0xff : Mask;
}

/// For each of four bytes, returns the bits of \p Taint that \p Allowed lacks.
/// EveryLabel is foreign even to a byte that allows all eight bits.
constexpr uint32_t foreignLabels(uint32_t Taint, uint32_t Allowed) {
  return (Taint & ~Allowed) | ~wholeBytes(WithLabels, ~(Taint & Allowed));
}

} // namespace gputaint::abi

#endif
