//===- Arrays.h - Arrays, and copies to and from them -----------*- C++ -*-===//
//
// An array has no address. The runtime knows it by a range of the host's
// address space that is reserved for the purpose.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_ARRAYS_H
#define GPUTAINT_RUNTIME_API_ARRAYS_H

#include "runtime/api/Copies.h"

namespace gputaint::api {

struct Array {
  GPU(Array_t) Handle;
  GPU(ChannelFormatDesc) Format;
  /// In texels, and at least 1.
  GPU(Extent) Extent;
  bool IsLayered;
  char *Range;
  int Owner;

  size_t texelBytes() const {
    return (Format.x + Format.y + Format.z + Format.w) / 8;
  }
  size_t pitch() const { return Extent.width * texelBytes(); }
  size_t bytes() const { return pitch() * Extent.height * Extent.depth; }
  GPU(PitchedPtr) laidOutAt(void *Memory) const {
    return {Memory, pitch(), pitch(), Extent.height};
  }
};

std::optional<Array> findArray(GPU(Array_const_t) Handle);

/// Puts the ranges that stand for its arrays in their place, if it can. With
/// \p InBytes, the columns of an array count bytes and not texels.
bool resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes);
/// See VendorApi::zeroArray().
bool zeroArray(uint64_t Begin);
/// Like blocking::deliver(), for a copy whose source is an array.
bool deliverFromArray(Session &S, const Transfer &T);

/// Not compressed, planar or packed.
inline bool isPlain(const GPU(ChannelFormatDesc) & F) {
  return F.f <= GPU(ChannelFormatKindFloat) && F.x >= 8;
}

} // namespace gputaint::api

#endif
