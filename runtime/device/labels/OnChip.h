//===- OnChip.h - Reads and writes the labels of arrays ---------*- C++ -*-===//
//
// common/abi/OnChip.h describes the shadows of shared and local arrays. This is
// the form with labels.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LABELS_ONCHIP_H
#define GPUTAINT_RUNTIME_DEVICE_LABELS_ONCHIP_H

#include "runtime/device/labels/Bytes.h"

namespace gputaint::device {

GPUTAINT_INLINE Taints loadOnChip(const Cells &C) {
  Access Bytes = C.Bytes;
  if (Bytes.has(AccessFlags::IsPrivate))
    Bytes.Flags &= ~AccessFlags::Uncached;
  else if (Bytes.has(AccessFlags::FenceBefore))
    blockFence();
  return readLabels(C.First, Bytes);
}

GPUTAINT_INLINE void storeOnChip(const Cells &C, Taints Set, uint32_t Covered) {
  if (overwrites(C.Bytes, Covered))
    return writeLabels(C.First, C.Bytes, Set);
  bool IsShared = !C.Bytes.has(AccessFlags::IsPrivate);
  if (IsShared && C.Bytes.has(AccessFlags::FenceBefore))
    blockFence();
  Part Each(C.Bytes, Set, Covered);
  if (!IsShared)
    Each.Bytes.Flags &= ~AccessFlags::Uncached;
#pragma nounroll
  do {
    uint8_t *At = C.First + Each.Done;
    Each.change(At, readLabels(At, Each.Bytes)[0], Each.set(), Each.covered());
  } while (Each.advance());
  if (IsShared && C.Bytes.has(AccessFlags::FenceAfter))
    blockFence();
}

} // namespace gputaint::device

#endif
