//===- Images.h - Textures and surfaces -------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_IMAGES_H
#define GPUTAINT_EMULATOR_EXEC_IMAGES_H

#include <array>
#include <cstdint>

namespace gputaint::emu {

/// The handle of a texture or surface object is the address of one of these.
struct Texture {
  enum Edge : uint8_t { Wrap, Clamp, Mirror, Border };
  enum Format : uint8_t { Signed, Unsigned, Float };

  char *row(int64_t Y, int64_t Z) const {
    return Data + (((Z * Size[1]) + Y) * Pitch);
  }

  char *Data = nullptr;
  int64_t Pitch = 0;
  /// In texels. The layers are the last axis.
  std::array<int64_t, 3> Size{1, 1, 1};
  unsigned Channels = 0, ChannelBytes = 0;
  Format Type = Signed;
  std::array<Edge, 3> Edges{Clamp, Clamp, Clamp};
  std::array<float, 4> BorderColour{};
  bool Normalized = false, Interpolates = false, ScalesToOne = false;
};

/// Flags of sampleTexture(). A gather has its channel in the bits above.
constexpr uint32_t IntegerCoordinates = 1, Gathers = 2, GatheredChannel = 4;

/// Returns word \p Word of the result. The first \p Axes coordinates are as
/// \p Flags says, and the others are indices.
uint32_t sampleTexture(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                       uint32_t Axes, uint32_t Flags, uint32_t Word);

/// Converts \p Value, and stores it if the image has that texel and channel.
void storeChannel(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                  uint32_t Channel, uint32_t Value);

/// The numbers that HSA gives to the type of the channels, and to their order.
uint32_t channelType(const Texture *In);
uint32_t channelOrder(const Texture *In);

enum class Outside : uint8_t { Trap, Clamp, Zero };

/// The address of \p Size bytes of a surface. Outside it, that of some zeros.
void *surfaceAddress(const Texture *In, int32_t X, int32_t Y, int32_t Z,
                     uint32_t Size, uint32_t Mode);

} // namespace gputaint::emu

#endif
