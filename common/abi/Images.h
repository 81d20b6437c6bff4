//===- Images.h - Textures and surfaces -------------------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_IMAGES_H
#define GPUTAINT_COMMON_ABI_IMAGES_H

#include <stdint.h>

namespace gputaint::abi {

/// What a texture or surface object reads. The memory of an array has no
/// address, so it is given a range that nothing else has, with dense rows.
struct Image {
  enum Edge : uint8_t { Wrap, Clamp, Mirror, Border };

  uint64_t Key;
  /// 0 if its layout is not known.
  uint64_t Begin;
  uint64_t Pitch;
  /// In texels. The layers are the last axis.
  uint32_t Size[3];
  uint8_t TexelBytes, ChannelBytes;
  Edge Edges[3];
  bool Normalized, Interpolates;
};

/// A hash table with linear probing, in which a Key of 0 ends a search.
constexpr uint32_t ImageSlots = 4096;

constexpr uint64_t imageKey(uint64_t Handle, bool IsSurface) {
  return Handle << 2 | uint64_t(IsSurface) << 1 | 1;
}
constexpr uint32_t imageSlot(uint64_t Key, uint32_t Probe) {
  return (uint32_t(Key * 0x9e3779b97f4a7c15 >> 32) + Probe) % ImageSlots;
}

/// How an instruction picks its texels. A surface's first coordinate counts
/// bytes, and its access is dropped outside the image unless it is clamped.
/// Texel is AMD's store: it counts texels, and has a word for each channel.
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
