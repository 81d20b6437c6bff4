//===- Images.cpp - Textures and surfaces ---------------------------------===//

#include "emulator/exec/Images.h"

#include "emulator/exec/Processor.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace gputaint::emu {
namespace {

using Index = std::array<int64_t, 3>;

/// Returns the texel that \p At means on an axis of \p Size texels, once the
/// address mode \p Edge is applied. A negative result means the border colour.
int64_t resolve(int64_t At, int64_t Size, Texture::Edge Edge) {
  int64_t Turns = llvm::divideFloorSigned(At, Size), Rest = At - (Turns * Size);
  if (Turns == 0 || Edge == Texture::Clamp)
    return std::clamp<int64_t>(At, 0, Size - 1);
  if (Edge == Texture::Border)
    return -1;
  return Edge == Texture::Mirror && Turns % 2 ? Size - 1 - Rest : Rest;
}

uint32_t channelOf(const Texture &In, Index At, unsigned Channel) {
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    At[Axis] = resolve(At[Axis], In.Size[Axis], In.Edges[Axis]);
  if (std::ranges::min(At) < 0)
    return std::bit_cast<uint32_t>(In.BorderColour[Channel]);
  if (Channel >= In.Channels)
    return 0;
  uint32_t Raw = 0, Bits = 8 * In.ChannelBytes;
  std::memcpy(&Raw,
              In.row(At[1], At[2]) +
                  (((At[0] * In.Channels) + Channel) * In.ChannelBytes),
              In.ChannelBytes);
  if (In.Type == Texture::Float && Bits == 16)
    return std::bit_cast<uint32_t>(
        llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, Raw))
            .convertToFloat());
  bool IsSigned = In.Type == Texture::Signed;
  int64_t Number = IsSigned ? llvm::SignExtend64(Raw, Bits) : Raw;
  if (!In.ScalesToOne || In.Type == Texture::Float)
    return Number;
  return std::bit_cast<uint32_t>(
      std::max(-1.0F, float(Number) / float(llvm::maxUIntN(Bits - IsSigned))));
}

} // namespace

uint32_t sampleTexture(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                       uint32_t Axes, uint32_t Flags, uint32_t Word) {
  bool Blends =
      Flags & Gathers || (In->Interpolates && !(Flags & IntegerCoordinates));
  const uint32_t Given[] = {X, Y, Z};
  Index First{};
  std::array<float, 3> Weights{};
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Axis >= Axes) {
      First[Axis] = std::min<int64_t>(Given[Axis] & 0xffff, In->Size[Axis] - 1);
    } else if (Flags & IntegerCoordinates) {
      First[Axis] = int32_t(Given[Axis]);
    } else {
      double At = double(std::bit_cast<float>(Given[Axis])) *
                  double(In->Normalized ? In->Size[Axis] : 1);
      At = std::isnan(At) ? 0 : std::clamp(At, -1e15, 1e15) - (0.5 * Blends);
      First[Axis] = int64_t(std::floor(At));
      Weights[Axis] = float(std::round((At - std::floor(At)) * 256) / 256);
    }
  }
  if (Flags & Gathers)
    return channelOf(
        *In,
        {First[0] + (Word == 1 || Word == 2), First[1] + (Word < 2), First[2]},
        Flags / GatheredChannel);
  if (!Blends)
    return channelOf(*In, First, Word);
  float Sum = 0;
  for (unsigned Corner = 0; Corner < 1U << Axes; ++Corner) {
    Index At = First;
    float Weight = 1;
    for (unsigned Axis = 0; Axis < Axes; ++Axis) {
      At[Axis] += Corner >> Axis & 1;
      Weight *= Corner >> Axis & 1 ? Weights[Axis] : 1 - Weights[Axis];
    }
    Sum += Weight * std::bit_cast<float>(channelOf(*In, At, Word));
  }
  return std::bit_cast<uint32_t>(Sum);
}

void storeChannel(const Texture *In, uint32_t X, uint32_t Y, uint32_t Z,
                  uint32_t Channel, uint32_t Value) {
  if (X >= In->Size[0] || Y >= In->Size[1] || Z >= In->Size[2] ||
      Channel >= In->Channels)
    return;
  unsigned Bits = 8 * In->ChannelBytes;
  llvm::APInt Stored(32, Value);
  if (In->Type != Texture::Float) {
    Stored = In->Type == Texture::Signed ? Stored.truncSSat(Bits)
                                         : Stored.truncUSat(Bits);
  } else if (llvm::APFloat Half(std::bit_cast<float>(Value)); Bits == 16) {
    bool Inexact = false;
    Half.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven,
                 &Inexact);
    Stored = Half.bitcastToAPInt();
  }
  std::memcpy(In->row(Y, Z) +
                  (((size_t(X) * In->Channels) + Channel) * In->ChannelBytes),
              Stored.getRawData(), In->ChannelBytes);
}

uint32_t channelType(const Texture *In) {
  // The code for one-byte channels of each Texture::Format. Each doubling of
  // the size adds one to it.
  constexpr uint32_t Narrowest[] = {8, 11, 13};
  return Narrowest[In->Type] + std::countr_zero(In->ChannelBytes);
}

uint32_t channelOrder(const Texture *In) {
  constexpr uint32_t ByCount[] = {0, 1, 3, 6, 8};
  return ByCount[In->Channels];
}

void *surfaceAddress(const Texture *In, int32_t X, int32_t Y, int32_t Z,
                     uint32_t Size, uint32_t Mode) {
  Index Given{X, Y, Z}, At{},
      Last{In->Pitch - Size, In->Size[1] - 1, In->Size[2] - 1};
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    At[Axis] = std::max<int64_t>(0, std::min(Given[Axis], Last[Axis]));
  if (Last[0] >= 0 && (At == Given || Outside(Mode) == Outside::Clamp))
    return In->row(At[1], At[2]) + At[0];
  if (Outside(Mode) != Outside::Zero)
    Processor::current().fail(Fault::Trap, "reached outside a surface");
  thread_local std::array<uint64_t, 4> Zeros;
  Zeros = {};
  return Zeros.data();
}

} // namespace gputaint::emu
