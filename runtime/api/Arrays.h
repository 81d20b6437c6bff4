//===- Arrays.h - Arrays, and copies to and from them -----------*- C++ -*-===//
//
// A CUDA array is the opaque memory behind a texture or surface, and has no
// address. The taint map needs one, so the runtime reserves an inaccessible
// range of the host's address space for each array. The taint of the array's
// texels is kept under those addresses, as if its rows followed one another
// without gaps.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_ARRAYS_H
#define GPUTAINT_RUNTIME_API_ARRAYS_H

#include "runtime/api/Copies.h"

namespace gputaint::api {

/// What the runtime knows of one CUDA array.
struct Array {
  GPU(Array_t) Handle;
  GPU(ChannelFormatDesc) Format;
  /// The size in texels. Each dimension is at least 1.
  GPU(Extent) Extent;
  bool IsLayered;
  /// The first of the addresses that stand for the array.
  char *Range;
  /// The context in which the array was allocated.
  int Owner;

  size_t texelBytes() const {
    return (Format.x + Format.y + Format.z + Format.w) / 8;
  }
  size_t pitch() const { return Extent.width * texelBytes(); }
  size_t bytes() const { return pitch() * Extent.height * Extent.depth; }
  /// Describes linear memory at \p Memory that has the array's shape.
  GPU(PitchedPtr) laidOutAt(void *Memory) const {
    return {Memory, pitch(), pitch(), Extent.height};
  }
};

std::optional<Array> findArray(GPU(Array_const_t) Handle);

/// Rewrites \p Copy so that each array in it is replaced by its reserved range.
/// Returns false if an array is unknown. With \p InBytes, the copy's columns
/// count bytes and not texels.
bool resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes);
/// Implements VendorApi::zeroArray().
bool zeroArray(uint64_t Begin);
/// Does what blocking::deliver() does, for a copy whose source is an array.
bool deliverFromArray(Session &S, const Transfer &T);

/// Whether texels of this format are ordinary numbers, and not compressed,
/// planar or packed. The runtime follows only such arrays.
inline bool isPlain(const GPU(ChannelFormatDesc) & F) {
  return F.f <= GPU(ChannelFormatKindFloat) && F.x >= 8;
}

} // namespace gputaint::api

#endif
