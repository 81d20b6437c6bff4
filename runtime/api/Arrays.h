//===- Arrays.h - Arrays, and copies to and from them -----------*- C++ -*-===//
//
// An array has no address. The tracker knows it by a range of the host's
// address space that is reserved for the purpose.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_ARRAYS_H
#define GPUTAINT_RUNTIME_API_ARRAYS_H

#include "runtime/api/Calls.h"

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

/// Like allocated().
Status arrayAllocated(Status Error, GPU(Array_t) * Out,
                      const GPU(ChannelFormatDesc) * Format, GPU(Extent) Extent,
                      unsigned Flags);
void freeingArray(GPU(Array_t) Handle);

/// Not compressed, planar or packed.
inline bool isPlain(const GPU(ChannelFormatDesc) & F) {
  return F.f <= GPU(ChannelFormatKindFloat) && F.x >= 8;
}

/// One end of a copy, in which \p X counts bytes.
struct End {
  End(const void *Pointer, size_t Pitch) : Pointer(Pointer), Pitch(Pitch) {}
  End(GPU(Array_const_t) Handle, size_t X, size_t Y) {
    if (std::optional A = findArray(Handle)) {
      Pitch = A->pitch();
      Pointer = A->Range + X + (Y * Pitch);
    }
  }

  const void *Pointer = nullptr;
  size_t Pitch = 0;
};

inline Transfers between(End To, End From, size_t Width, size_t Rows = 1) {
  if (!To.Pointer || !From.Pointer)
    return std::nullopt;
  return {{{To.Pointer, From.Pointer, Width, Rows, To.Pitch, From.Pitch}}};
}

} // namespace gputaint::api

#endif
