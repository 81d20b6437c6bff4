//===- Images.cpp - Textures and surfaces ---------------------------------===//
//
// The hardware turns an image's coordinates into addresses out of sight. These
// functions repeat that work from the image's layout (common/abi/Images.h), and
// then use the taint map like any other access. Where rounding leaves it open
// which texels a sample reads, the result gets the taint of all that it may.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Calls.h"
#include "runtime/device/Shadows.h"

using namespace gputaint;
using namespace gputaint::device;
using abi::Image;
using abi::Lookup;

namespace {

/// Reading a texture yields four words, whatever the size of its channels.
constexpr uint32_t WordBytes = 4, SampleBytes = 4 * WordBytes;

/// Returns the layout of the image \p Handle, or null if it is not known.
GPUTAINT_INLINE const Image *findImage(uint64_t Handle, Lookup How) {
  abi::Runtime *RT = isActive() ? runtime() : nullptr;
  uint64_t Key = abi::imageKey(Handle, How == Lookup::Surface ||
                                           How == Lookup::ClampedSurface);
#pragma nounroll
  for (uint32_t Probe = 0; RT && Probe < abi::ImageSlots; ++Probe) {
    const Image &Entry = RT->Images[abi::imageSlot(Key, Probe)];
    if (Entry.Key == Key || !Entry.Key)
      return Entry.Begin ? &Entry : nullptr;
  }
  return nullptr;
}

GPUTAINT_INLINE int32_t clamped(int32_t Index, uint32_t Size) {
  return Index < 0 ? 0 : __builtin_elementwise_min(Index, int32_t(Size) - 1);
}

/// Returns the texel that \p Index means on an axis of \p Size texels, once the
/// address mode \p Edge is applied. A negative result means the border colour.
GPUTAINT_INLINE int32_t withinEdges(int32_t Index, uint32_t Size,
                                    Image::Edge Edge) {
  if (uint32_t(Index) < Size || Edge == Image::Clamp)
    return clamped(Index, Size);
  if (Edge == Image::Border)
    return -1;
  auto Period = int32_t(Edge == Image::Mirror ? 2 * Size : Size);
  int32_t Phase = ((Index % Period) + Period) % Period;
  return uint32_t(Phase) < Size ? Phase : Period - 1 - Phase;
}

/// The texels along one axis that a sample may read. If they are not known,
/// First is greater than Last.
struct Span {
  int32_t First, Last;
};

/// Returns the texels that the coordinate with these \p Bits may select.
GPUTAINT_INLINE Span spanOf(const Image &In, uint32_t Axis, uint32_t Bits,
                            Lookup How) {
  if (How == Lookup::Fetch)
    return {int32_t(Bits), int32_t(Bits)};
  // The hardware keeps only 8 bits of a coordinate's fraction, and rounds when
  // it scales a normalised one. Slack allows for that, up to the size Exact.
  constexpr float Slack = 1.0F / 64, Exact = 1 << 17;
  auto Size = float(In.Size[Axis]);
  float At = __builtin_bit_cast(float, Bits) * (In.Normalized ? Size : 1);
  float Reach = (In.Interpolates || How == Lookup::Gather ? 0.5F : 0) +
                (In.Normalized ? Slack : 0);
  if (In.Edges[Axis] == Image::Clamp || In.Edges[Axis] == Image::Border)
    At = At < -2 ? -2 : __builtin_elementwise_minimum(At, Size + 2);
  if (!(__builtin_fabsf(At) <= Exact + 2))
    return {1, 0};
  return {int32_t(__builtin_floorf(At - Reach)),
          int32_t(__builtin_floorf(At + Reach))};
}

GPUTAINT_INLINE uint64_t rowOf(const Image &In, int32_t Y, int32_t Z) {
  return In.Begin + (((uint64_t(Z) * In.Size[1]) + Y) * In.Pitch);
}

} // namespace

extern "C" {

GPUTAINT_OUTLINED Taints __gputaint_sample(uint64_t Handle, uint32_t X,
                                           uint32_t Y, uint32_t Z, uint32_t How,
                                           uint32_t Axes, abi::Event *Unknown) {
  const Image *In = findImage(Handle, Lookup(How));
  if (!In)
    return spreadOver(reportUntracked(*Unknown), SampleBytes);
  auto Along = [&](uint32_t Axis, uint32_t Bits) -> Span {
    int32_t Index = clamped(int32_t(Bits & 0xffff), In->Size[Axis]);
    return Axis < Axes ? spanOf(*In, Axis, Bits, Lookup(How))
                       : Span{Index, Index};
  };
  Span Xs = Along(0, X), Ys = Along(1, Y), Zs = Along(2, Z);
  if (Xs.First > Xs.Last || Ys.First > Ys.Last || Zs.First > Zs.Last)
    return spreadOver(reportUntracked(*Unknown), SampleBytes);

  uint32_t Wide = Xs.Last - Xs.First + 1, High = Ys.Last - Ys.First + 1;
  Taints Bytes{}, Result{};
#pragma nounroll
  for (uint32_t N = 0; N < Wide * High * (Zs.Last - Zs.First + 1); ++N) {
    auto Texel = [&](uint32_t Axis, Span S, uint32_t Step) {
      return withinEdges(S.First + int32_t(Step), In->Size[Axis],
                         In->Edges[Axis]);
    };
    int32_t I = Texel(0, Xs, N % Wide), J = Texel(1, Ys, N / Wide % High),
            K = Texel(2, Zs, N / Wide / High);
    if ((I | J | K) >= 0)
      Bytes |= loadGlobal({rowOf(*In, J, K) + (uint64_t(I) * In->TexelBytes),
                           In->TexelBytes, 1, 0});
  }
  if (Lookup(How) == Lookup::Gather)
    return spreadOver(join(Bytes), SampleBytes);
#pragma nounroll
  for (uint32_t At = 0; At < SampleBytes;
       At += WordBytes, Bytes = movedDown(Bytes, In->ChannelBytes))
    Result |= movedUp(
        spreadOver(join(firstOf(Bytes, In->ChannelBytes)), WordBytes), At);
  return Result;
}

GPUTAINT_OUTLINED Taints __gputaint_surface(uint64_t Handle, int32_t X,
                                            int32_t Y, int32_t Z, uint32_t How,
                                            uint32_t Size, abi::Event *Unknown,
                                            Taints Set, abi::Event *Leaks,
                                            uint32_t Origin) {
  const Image *In = findImage(Handle, Lookup(How));
  if (!In)
    return spreadOver(reportUntracked(*Unknown), Size);
  if (Lookup(How) == Lookup::Texel) {
    Taints Words = Set;
    Size = In->TexelBytes, Set = Taints{};
    for (uint32_t Byte = 0; Byte < Size;
         Byte += In->ChannelBytes, Words = movedDown(Words, WordBytes))
      Set |= movedUp(
          spreadOver(join(firstOf(Words, WordBytes)), In->ChannelBytes), Byte);
    X = uint32_t(X) < In->Size[0] ? X * int32_t(Size) : -1;
  }
  int32_t I = clamped(X, In->Pitch - Size + 1), J = clamped(Y, In->Size[1]),
          K = clamped(Z, In->Size[2]);
  if (Lookup(How) != Lookup::ClampedSurface && (I != X || J != Y || K != Z))
    return Taints{};
  Access Texel{rowOf(*In, J, K) + I, Size, 1, 0};
  if (!Leaks)
    return loadGlobal(Texel);
  storeGlobal(Texel, {Set, abi::lowBits(Size), Leaks, Origin});
  return Taints{};
}

} // extern "C"
