//===- Anywhere.h - An access that may go to any kind of memory -*- C++ -*-===//
//
// A generic pointer may lead to global memory, whose taint is on the map, or to
// a shared or local array, which has a shadow of its own. These functions find
// out which, and add the fences that the access asks for. An on-chip address
// that is in no known array is reported, and reading it yields taint.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_ANYWHERE_H
#define GPUTAINT_RUNTIME_DEVICE_ANYWHERE_H

#include "runtime/device/Shadows.h"

namespace gputaint::device {

GPUTAINT_INLINE bool isOnChip(const Access &A) {
  return A.has(AccessFlags::MayBeOnChip) &&
         (isLocal(A.Address) || isShared(A.Address));
}

/// Searches the chain \p Areas for the array that holds \p A, and returns the
/// place in its shadow. If no array does, the result's First is null.
GPUTAINT_INLINE Cells findCells(const abi::Area *Areas, Access A) {
#pragma nounroll
  while (Areas && (!Areas->Shadow || A.Address - Areas->Begin >= Areas->Size))
    Areas = Areas->Next;
  if (!Areas)
    return {nullptr, 0, A};
  // An area starts at a whole word, but need not be aligned any further.
  A.Align = __builtin_elementwise_min(A.Align, uint32_t(sizeof(uint32_t)));
  auto Offset = uint32_t(A.Address - Areas->Begin);
  if (!A.isAligned() && A.Size > Areas->Size - Offset)
    return {nullptr, 0, A};
  A.Flags |= isLocal(A.Address) ? AccessFlags::IsPrivate : 0;
  return {Areas->Shadow + (Offset / BytesPerShadowByte),
          A.Align < BytesPerShadowByte ? Offset % BytesPerShadowByte : 0, A};
}

/// Implements Load in DeviceCalls.def. An access that may be on chip has at
/// most abi::MaxAccessBytes bytes.
GPUTAINT_INLINE Taints loadAnywhere(const Access &A, const abi::Area *Areas,
                                    abi::Event *Unknown) {
  if (A.has(AccessFlags::MayBeIdle) && !isActive())
    return Taints{};
  if (A.has(AccessFlags::IsBuffer) && A.Address <= abi::UnknownAccess)
    return A.Address == abi::DroppedAccess
               ? Taints{}
               : spreadOver(reportUntracked(*Unknown), A.Size);
  if (isOnChip(A)) {
    if (Cells C = findCells(Areas, A); C.First)
      return loadOnChip(C);
    recordMiss(*Unknown);
    return spreadOver(~0U, A.Size);
  }
  if (A.has(AccessFlags::FenceBefore))
    deviceFence();
  return loadGlobal(A);
}

/// Implements Store in DeviceCalls.def, and returns the bytes to withhold.
GPUTAINT_INLINE uint32_t storeAnywhere(const Access &A, const Update &U,
                                       const abi::Area *Areas,
                                       abi::Event *Unknown) {
  if ((A.has(AccessFlags::MayBeIdle) && !isActive()) ||
      (A.has(AccessFlags::Uncached) && !(join(U.Set) | U.Covered)))
    return 0;
  if (A.has(AccessFlags::IsBuffer) && A.Address <= abi::UnknownAccess) {
    if (A.Address == abi::UnknownAccess)
      reportUntracked(*Unknown);
    return 0;
  }
  if (isOnChip(A)) {
    if (Cells C = findCells(Areas, A); C.First)
      storeOnChip(C, U.Set, U.Covered);
    else if (join(U.Set))
      recordMiss(*Unknown);
    return 0;
  }
  if (A.has(AccessFlags::FenceBefore))
    deviceFence();
  uint32_t Withheld = storeGlobal(A, U);
  if (A.has(AccessFlags::FenceAfter))
    deviceFence();
  return Withheld;
}

} // namespace gputaint::device

#endif
