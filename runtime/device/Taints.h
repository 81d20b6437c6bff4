//===- Taints.h - The taint of the bytes of an access -----------*- C++ -*-===//
//
// The device library is built twice: for one bit of taint, and with
// GPUTAINT_LABELS for eight. This header defines the type Taints for each, and
// the operations with which the rest can be written once. DeviceCalls.def says
// what masks and joins are. Only the accesses to shadows themselves have two
// forms: those in the folders bits/ and labels/.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_TAINTS_H
#define GPUTAINT_RUNTIME_DEVICE_TAINTS_H

#include "common/abi/DeviceCalls.h"
#include "common/abi/TaintWords.h"
#include "runtime/device/Lookup.h"

namespace gputaint::device {

/// Returns a word whose bytes are zero where the low four bits of \p Mask are
/// set, and all ones elsewhere.
GPUTAINT_INLINE uint32_t allBytesBut(uint32_t Mask) {
  return ~abi::wordOfMask(abi::WithLabels, Mask);
}

#ifdef GPUTAINT_LABELS

/// Byte N of the vector holds the labels of byte N of the access.
using Taints = abi::StoredWords;
using TaintsAsNumber = unsigned __int128;

/// Returns the set of labels that the join \p Joined stands for.
GPUTAINT_INLINE uint32_t labelsIn(uint32_t Joined) {
  return abi::labelsIn(MapLayout, Joined);
}

/// Returns a join of \p Bytes, which is 0 only if all of them are clean.
GPUTAINT_INLINE uint32_t join(Taints Bytes) {
  return Bytes[0] | Bytes[1] | Bytes[2] | Bytes[3];
}

/// Returns a mask of the bytes of \p Word that are not zero.
GPUTAINT_INLINE uint32_t taintedBytes(uint32_t Word) {
  return abi::maskOfBytes(MapLayout, Word);
}

GPUTAINT_INLINE uint32_t taintedBytes(Taints Bytes) {
  return taintedBytes(Bytes[0]) | taintedBytes(Bytes[1]) << 4 |
         taintedBytes(Bytes[2]) << 8 | taintedBytes(Bytes[3]) << 12;
}

/// Returns \p Bytes with the taint removed from the bytes in \p Mask.
GPUTAINT_INLINE Taints without(Taints Bytes, uint32_t Mask) {
  return Bytes & Taints{allBytesBut(Mask), allBytesBut(Mask >> 4),
                        allBytesBut(Mask >> 8), allBytesBut(Mask >> 12)};
}

GPUTAINT_INLINE Taints allBytesWith(uint32_t Joined) {
  return Taints{} + abi::wordOfLabels(MapLayout, labelsIn(Joined));
}

#else

/// Bit N is the taint of byte N of the access. The functions that follow mean
/// the same as those for labels above.
using Taints = uint32_t;
using TaintsAsNumber = uint32_t;

GPUTAINT_INLINE uint32_t labelsIn(uint32_t) { return 0; }
GPUTAINT_INLINE uint32_t join(Taints Bytes) { return Bytes; }
GPUTAINT_INLINE uint32_t taintedBytes(Taints Bytes) { return Bytes; }
GPUTAINT_INLINE Taints without(Taints Bytes, uint32_t Mask) {
  return Bytes & ~Mask;
}
GPUTAINT_INLINE Taints allBytesWith(uint32_t Joined) {
  return Joined ? ~0U : 0;
}

#endif

/// Returns the taint of the first \p Size of \p Bytes, with the rest clean.
GPUTAINT_INLINE Taints firstOf(Taints Bytes, uint32_t Size) {
  return without(Bytes, ~abi::lowBits(Size));
}

/// Returns \p Size bytes, each of which has all the taint of \p Joined.
GPUTAINT_INLINE Taints spreadOver(uint32_t Joined, uint32_t Size) {
  return firstOf(allBytesWith(Joined), Size);
}

/// These two shift the taints by \p Places bytes, towards the first byte or
/// away from it. \p Places must be less than abi::MaxAccessBytes.
GPUTAINT_INLINE Taints movedDown(Taints Bytes, uint32_t Places) {
  return __builtin_bit_cast(Taints, __builtin_bit_cast(TaintsAsNumber, Bytes) >>
                                        Places * MapLayout.bitsPerByte());
}
GPUTAINT_INLINE Taints movedUp(Taints Bytes, uint32_t Places) {
  return __builtin_bit_cast(Taints, __builtin_bit_cast(TaintsAsNumber, Bytes)
                                        << Places * MapLayout.bitsPerByte());
}

} // namespace gputaint::device

#endif
