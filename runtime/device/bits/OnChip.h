//===- OnChip.h - Reads and writes the taint of arrays ----------*- C++ -*-===//
//
// common/abi/OnChip.h describes the shadows of shared and local arrays. This
// is the form with one bit for each byte.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_BITS_ONCHIP_H
#define GPUTAINT_RUNTIME_DEVICE_BITS_ONCHIP_H

#include "runtime/device/Access.h"

namespace gputaint::device {

/// The most shadow bytes that one access can touch.
constexpr uint32_t MaxCells = (abi::MaxAccessBytes / BytesPerShadowByte) + 1;

GPUTAINT_INLINE bool areWholeWords(const Access &A) {
  return A.Align >= BytesPerShadowByte && A.Size % BytesPerShadowByte == 0;
}

/// Returns the most cells that \p A can touch, wherever in a word it starts.
GPUTAINT_INLINE uint32_t cellCount(const Access &A) {
  uint32_t MostPhase =
      A.Align < BytesPerShadowByte ? BytesPerShadowByte - A.Align : 0;
  return (MostPhase + A.Size + BytesPerShadowByte - 1) / BytesPerShadowByte;
}

/// Turns a mask of \p Size bytes into their cells: each group of four bits
/// moves to a byte of its own.
GPUTAINT_INLINE uint32_t spreadBits(uint32_t Mask, uint32_t Size) {
  Mask = Size > 8 ? (Mask | Mask << 8) & 0x00ff00ff : Mask;
  return Size > 4 ? (Mask | Mask << 4) & 0x0f0f0f0f : Mask;
}

/// Returns the cells of an access of whole words, with as few loads as its
/// alignment allows.
GPUTAINT_INLINE uint32_t loadCells(const uint8_t *First, uint32_t Size,
                                   uint32_t Align) {
  if (Align >= 16 && Size > 8)
    return *reinterpret_cast<const uint32_t *>(First) & abi::lowBits(2 * Size);
  if (Align >= 8 && Size == 8)
    return *reinterpret_cast<const uint16_t *>(First);
  uint32_t Bytes = 0;
#pragma unroll
  for (uint32_t I = 0; I < MaxCells - 1; ++I)
    if (I * BytesPerShadowByte < Size)
      Bytes |= uint32_t(First[I]) << 8 * I;
  return Bytes;
}

/// Returns a mask of the tainted bytes of an access to an array. This may read
/// one cell past the access, for which the shadow's tail leaves room.
GPUTAINT_INLINE uint32_t loadOnChip(const Cells &C) {
  bool IsShared = !C.Bytes.has(AccessFlags::IsPrivate);
  if (IsShared && C.Bytes.has(AccessFlags::FenceBefore))
    blockFence();
  uint32_t Bits = 0;
#pragma unroll
  for (uint32_t I = 0; I < MaxCells; ++I)
    if (I < cellCount(C.Bytes))
      Bits |= uint32_t(IsShared && C.Bytes.has(AccessFlags::Uncached)
                           ? static_cast<volatile uint8_t *>(C.First)[I]
                           : C.First[I])
              << BytesPerShadowByte * I;
  return Bits >> C.Phase & abi::lowBits(C.Bytes.Size);
}

/// Overwrites the cells of an access of whole words, with plain stores.
GPUTAINT_INLINE void storeCells(const Cells &C, uint32_t Set) {
  uint32_t Size = C.Bytes.Size;
  if (C.Bytes.Align >= 16 && Size == 16) {
    *reinterpret_cast<uint32_t *>(C.First) = spreadBits(Set, Size);
  } else if (C.Bytes.Align >= 8 && Size == 8) {
    *reinterpret_cast<uint16_t *>(C.First) = spreadBits(Set, Size);
  } else {
#pragma unroll
    for (uint32_t I = 0; I < MaxCells - 1; ++I)
      if (I * BytesPerShadowByte < Size)
        C.First[I] = Size == BytesPerShadowByte
                         ? Set
                         : Set >> BytesPerShadowByte * I & 15;
  }
}

/// Sets the bits \p Set of a cell, and clears the bits \p Clear. In shared
/// memory the other bits may belong to other threads, so the update is atomic.
/// Atomic operations exist only for the whole word around the cell.
GPUTAINT_INLINE void updateCell(uint8_t *Cell, uint32_t Set, uint32_t Clear,
                                bool IsShared) {
  if (!IsShared) {
    *Cell = (*Cell & ~Clear) | Set;
    return;
  }
  uint32_t Old = *static_cast<volatile uint8_t *>(Cell);
  if (!((Set & ~Old) | (Clear & Old)))
    return;
  uint32_t Byte = uint32_t(addressOf(Cell)) % sizeof(uint32_t);
  auto *Word = reinterpret_cast<uint32_t *>(Cell - Byte);
  __atomic_fetch_or(Word, Set << 8 * Byte, __ATOMIC_RELAXED);
  __atomic_fetch_and(Word, ~(Clear << 8 * Byte), __ATOMIC_RELAXED);
}

GPUTAINT_INLINE void storeOnChip(const Cells &C, uint32_t Set,
                                 uint32_t Covered) {
  if (areWholeWords(C.Bytes) && Covered == abi::lowBits(C.Bytes.Size) &&
      !C.Bytes.has(AccessFlags::Uncached))
    return storeCells(C, Set);
  bool IsShared = !C.Bytes.has(AccessFlags::IsPrivate);
  if (IsShared && C.Bytes.has(AccessFlags::FenceBefore))
    blockFence();
  uint32_t Clear = (Covered & ~Set) << C.Phase;
  Set <<= C.Phase;
  if (cellCount(C.Bytes) == 1) {
    updateCell(C.First, Set, Clear, IsShared);
  } else {
#pragma nounroll
    for (uint8_t *Cell = C.First; Set | Clear; ++Cell, Set >>= 4, Clear >>= 4)
      updateCell(Cell, Set & 15, Clear & 15, IsShared);
  }
  if (IsShared && C.Bytes.has(AccessFlags::FenceAfter))
    blockFence();
}

} // namespace gputaint::device

#endif
