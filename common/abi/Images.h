//===- Images.h - Textures and surfaces -------------------------*- C++ -*-===//
//
// A kernel reads a texture or a surface, an "image" for short, through an
// opaque handle, and never sees the address of a texel. To find a texel's
// taint, device code needs the image's layout. The host therefore keeps a hash
// table of layouts in device memory, with the handles as keys.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_IMAGES_H
#define GPUTAINT_COMMON_ABI_IMAGES_H

#include <stdint.h>

namespace gputaint::abi {

/// The layout of one texture or surface object. The memory of a CUDA or HIP
/// array has no address, so the host gives it a range on the taint map that
/// nothing else uses, and treats its rows as having no padding.
struct Image {
  /// What a coordinate outside the image reads: the vendors' address modes.
  enum Edge : uint8_t { Wrap, Clamp, Mirror, Border };

  /// The imageKey() of the object, or 0 in a free slot.
  uint64_t Key;
  /// The address of the first texel on the map, or 0 if the layout is not
  /// known.
  uint64_t Begin;
  uint64_t Pitch;
  /// The number of texels along each axis. In a layered image, the last axis
  /// counts the layers.
  uint32_t Size[3];
  uint8_t TexelBytes, ChannelBytes;
  Edge Edges[3];
  bool Normalized, Interpolates;
};

/// The size of Runtime::Images, which is a hash table with linear probing. A
/// search ends at a slot whose Key is 0.
constexpr uint32_t ImageSlots = 4096;

/// Returns a key that is never 0, and that differs between a texture and a
/// surface with the same handle.
constexpr uint64_t imageKey(uint64_t Handle, bool IsSurface) {
  return Handle << 2 | uint64_t(IsSurface) << 1 | 1;
}
constexpr uint32_t imageSlot(uint64_t Key, uint32_t Probe) {
  return (uint32_t(Key * 0x9e3779b97f4a7c15 >> 32) + Probe) % ImageSlots;
}

/// How an instruction picks its texels.
///
///   Fetch           integer coordinates name one texel
///   Sample          real coordinates, which may blend neighbouring texels
///   Gather          one channel of each of the four texels around a point
///   Surface         the first coordinate counts bytes, and an access outside
///                   the image is dropped
///   ClampedSurface  the same, but such an access is moved to the edge
///   Texel           AMD's store, which counts texels and takes one word for
///                   each channel
enum class Lookup : uint8_t {
  Fetch,
  Sample,
  Gather,
  Surface,
  ClampedSurface,
  Texel
};

} // namespace gputaint::abi

#endif
