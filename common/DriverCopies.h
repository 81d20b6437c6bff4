//===- DriverCopies.h - One form for the vendors' 3-D copies ----*- C++ -*-===//
//
// The driver-style copies of both vendors take structures with the same field
// names. The runtime and the emulator convert them to the parameters of
// `Memcpy3D`, so that each has to handle only one form. In the result the width
// and the x positions count bytes, even in an array.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_DRIVERCOPIES_H
#define GPUTAINT_COMMON_DRIVERCOPIES_H

#include GPUTAINT_VENDOR_HEADER

#include <tuple>

namespace gputaint {

/// Converts the description \p C of a 2-D or 3-D copy. \p Host and \p Array are
/// the vendor's memory types for host memory and for an array.
template <typename Described, typename Type>
GPU(Memcpy3DParms)
fromDriverCopy(const Described &C, Type Host, Type Array) {
  // A linear copy may leave its pitch at zero.
  auto End = [&](Type Is, const void *OnHost, auto OnDevice, auto Handle,
                 size_t Pitch, size_t X) {
    void *Memory = Is == Host ? const_cast<void *>(OnHost)
                              : reinterpret_cast<void *>(OnDevice);
    Pitch = Pitch ? Pitch : X + C.WidthInBytes;
    return std::tuple(
        Is == Array ? reinterpret_cast<GPU(Array_t)>(Handle) : nullptr,
        GPU(PitchedPtr){Is == Array ? nullptr : Memory, Pitch, Pitch, 0});
  };
  GPU(Memcpy3DParms) P{};
  std::tie(P.srcArray, P.srcPtr) = End(C.srcMemoryType, C.srcHost, C.srcDevice,
                                       C.srcArray, C.srcPitch, C.srcXInBytes);
  std::tie(P.dstArray, P.dstPtr) = End(C.dstMemoryType, C.dstHost, C.dstDevice,
                                       C.dstArray, C.dstPitch, C.dstXInBytes);
  P.srcPos = {C.srcXInBytes, C.srcY, 0};
  P.dstPos = {C.dstXInBytes, C.dstY, 0};
  P.extent = {C.WidthInBytes, C.Height, 1};
  P.srcPtr.ysize = P.srcPos.y + C.Height;
  P.dstPtr.ysize = P.dstPos.y + C.Height;
  P.kind = GPU(MemcpyDefault);
  if constexpr (requires { C.Depth; }) {
    P.srcPos.z = C.srcZ;
    P.dstPos.z = C.dstZ;
    P.extent.depth = C.Depth;
    P.srcPtr.ysize = C.srcHeight ? C.srcHeight : P.srcPtr.ysize;
    P.dstPtr.ysize = C.dstHeight ? C.dstHeight : P.dstPtr.ysize;
  }
  return P;
}

/// The layout of `Memcpy3DPeerParms`, which HIP has only from ROCm 7.1.
struct PeerCopy {
  struct End {
    GPU(Array_t) Array;
    GPU(Pos) At;
    GPU(PitchedPtr) Memory;
    int Device;
  } From, To;
  GPU(Extent) Size;

  GPU(Memcpy3DParms) withoutDevices() const {
    return {From.Array, From.At,   From.Memory, To.Array,
            To.At,      To.Memory, Size,        GPU(MemcpyDefault)};
  }
};

/// Returns the channel description of an array that the driver API creates with
/// this \p Format. The widths are 0 unless the format is one of the eight plain
/// ones: a signed or unsigned integer of 8, 16 or 32 bits, a half or a float.
inline GPU(ChannelFormatDesc)
    fromDriverFormat(unsigned Format, unsigned Channels) {
  constexpr unsigned Signed8 = 8, Half = 0x10, Float = 0x20;
  int Bits = 0;
  auto Kind = GPU(ChannelFormatKindFloat);
  if (Format == Half || Format == Float) {
    Bits = int(Format);
  } else if (Format - 1 < 3) {
    Bits = 4 << Format, Kind = GPU(ChannelFormatKindUnsigned);
  } else if (Format - Signed8 < 3) {
    Bits = 8 << (Format - Signed8), Kind = GPU(ChannelFormatKindSigned);
  }
  auto Width = [&](unsigned Channel) { return Channel < Channels ? Bits : 0; };
  return {Width(0), Width(1), Width(2), Width(3), Kind};
}

} // namespace gputaint

#endif
