//===- Images.h - Textures and surfaces -------------------------*- C++ -*-===//
//
// These builtins do what a GPU's texture unit does: apply the address modes,
// read and convert texels, and blend them. Both vendors' image instructions are
// lowered to them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_IMAGES_H
#define GPUTAINT_EMULATOR_EXEC_IMAGES_H

#include <array>
#include <cstdint>

namespace gputaint::emu {

/// A texture or surface object. The program's handle is this record's address.
struct Texture {
  enum Edge : uint8_t { Wrap, Clamp, Mirror, Border };
  enum Format : uint8_t { Signed, Unsigned, Float };

  char *row(int64_t Y, int64_t Z) const {
    return Data + (((Z * Size[1]) + Y) * Pitch);
  }

  char *Data = nullptr;
  int64_t Pitch = 0;
  /// The number of texels along each axis. In a layered image, the last axis
  /// counts the layers.
  std::array<int64_t, 3> Size{1, 1, 1};
  unsigned Channels = 0, ChannelBytes = 0;
  Format Type = Signed;
  std::array<Edge, 3> Edges{Clamp, Clamp, Clamp};
  std::array<float, 4> BorderColour{};
  bool Normalized = false, Interpolates = false, ScalesToOne = false;
};

/// The flags of sampleTexture(). A gather adds its channel's number times
/// GatheredChannel.
constexpr uint32_t IntegerCoordinates = 1, Gathers = 2, GatheredChannel = 4;

/// Reads the texture, and returns word \p Word of the four that this yields.
/// \p Flags says what the first \p Axes coordinates mean. The remaining ones
/// are plain indices, such as that of a layer.
uint32_t sampleTexture(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                       uint32_t Axes, uint32_t Flags, uint32_t Word);

/// Converts \p Value to the image's format, and stores it in one channel of a
/// texel. Nothing happens if the image has no such texel or channel.
void storeChannel(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                  uint32_t Channel, uint32_t Value);

/// These return HSA's codes for the type of the channels, and for their order.
uint32_t channelType(const Texture *In);
uint32_t channelOrder(const Texture *In);

/// What happens to an access outside a surface.
enum class Outside : uint8_t { Trap, Clamp, Zero };

/// Returns the address of \p Size bytes of a surface, where \p X counts bytes.
/// \p Mode is an Outside. With Outside::Zero, an access outside the surface
/// gets the address of some zeros that it may overwrite.
void *surfaceAddress(const Texture *In, int32_t X, int32_t Y, int32_t Z,
                     uint32_t Size, uint32_t Mode);

} // namespace gputaint::emu

#endif
