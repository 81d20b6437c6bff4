//===- Copies.cpp - Copies and fills that both vendors have ---------------===//

#include "runtime/api/Devices.h"
#include "runtime/api/DriverCalls.h"
#include <algorithm>

using namespace gputaint::api;

namespace gputaint::api {
namespace {

/// Slices that follow one another are one transfer.
std::vector<Transfer> slicesOf(const GPU(PitchedPtr) & To, GPU(Pos) ToAt,
                               const GPU(PitchedPtr) & From, GPU(Pos) FromAt,
                               GPU(Extent) Size) {
  auto Slice = [](const GPU(PitchedPtr) & Memory, GPU(Pos) At,
                  size_t Z) -> const void * {
    return Memory.ptr
               ? static_cast<char *>(Memory.ptr) + At.x +
                     (Memory.pitch * (At.y + (Memory.ysize * (At.z + Z))))
               : nullptr;
  };
  bool Dense =
      To.ysize == Size.height && (!From.ptr || From.ysize == Size.height);
  size_t AtOnce = Dense ? Size.depth : 1;
  std::vector<Transfer> Slices;
  for (size_t Z = 0; Z < Size.depth; Z += AtOnce)
    Slices.push_back({Slice(To, ToAt, Z), Slice(From, FromAt, Z), Size.width,
                      Size.height * AtOnce, To.pitch, From.pitch});
  return Slices;
}

/// One that crosses from one mapping into the next is two.
std::vector<Transfer> partsOf(const std::vector<Transfer> &Slices, Queue In,
                              bool Blocking) {
  std::vector<Transfer> Parts;
  for (Transfer Rest : Slices)
    for (Rest.In = In, Rest.Blocking = Blocking; Rest.Width != 0;) {
      Transfer &Part = Parts.emplace_back(Rest);
      if (Rest.Rows == 1)
        Part.Width = Tracker::get().firstPart(
            Rest.To, Tracker::get().firstPart(Rest.From, Rest.Width));
      Rest.To = reinterpret_cast<void *>(Rest.toRow(0) + Part.Width);
      Rest.From = Rest.From
                      ? reinterpret_cast<void *>(Rest.fromRow(0) + Part.Width)
                      : nullptr;
      Rest.Width -= Part.Width;
    }
  return Parts;
}

Transfers slicesOf(const PeerCopy *Given) {
  if (!Given)
    return std::nullopt;
  GPU(Memcpy3DParms) Copy = Given->withoutDevices();
  return api::slicesOf(&Copy);
}

} // namespace

void copyPlainly(const Transfer &T) {
  auto *In = static_cast<Queue>(T.In);
  Status Error = REAL(Memcpy2DAsync)(
      const_cast<void *>(T.To), std::max(T.ToPitch, T.Width), T.From,
      std::max(T.FromPitch, T.Width), T.Width, T.Rows, GPU(MemcpyDefault), In);
  if (Error == Success && T.Blocking)
    Error = REAL(StreamSynchronize)(In);
  if (Error == Success)
    Tracker::get().transferred(T);
}

Transfers slicesOf(const GPU(Memcpy3DParms) * Given, bool InBytes) {
  GPU(Memcpy3DParms) Copy = Given ? *Given : GPU(Memcpy3DParms){};
  if (!Given ||
      ((Copy.srcArray || Copy.dstArray) && !resolveArrays(Copy, InBytes)))
    return std::nullopt;
  return slicesOf(Copy.dstPtr, Copy.dstPos, Copy.srcPtr, Copy.srcPos,
                  Copy.extent);
}

bool deliver(const Transfers &Slices, Queue In, bool Blocking) {
  std::vector<Transfer> Parts =
      Slices ? partsOf(*Slices, In, Blocking) : std::vector<Transfer>();
  size_t Count = Parts.size();
  std::erase_if(Parts, [](const Transfer &T) {
    return deliverFromArray(T) || Tracker::get().deliver(T);
  });
  if (Parts.size() == Count)
    return false;
  std::ranges::for_each(Parts, copyPlainly);
  return true;
}

void transferred(const Transfers &Slices, Queue In, bool Blocking) {
  if (!Slices)
    return Tracker::get().unmodelled("a copy with an unknown array or layout");
  for (const Transfer &Part : partsOf(*Slices, In, Blocking))
    Tracker::get().transferred(Part);
}

const void *inSymbol(const void *Symbol, size_t Offset) {
  return reinterpret_cast<void *>(
      vendorDriver().symbolAddress(Symbol, currentDevice()) + Offset);
}

} // namespace gputaint::api

INTERPOSE_SLICES(Memcpy3D, (const GPU(Memcpy3DParms) * Copy), (Copy),
                 slicesOf(Copy))
DRIVER_SLICES(GPU(Memcpy3DPeer), GPU(Memcpy3DPeerAsync),
              (const gputaint::PeerCopy *Copy), (Copy), slicesOf(Copy))
INTERPOSE_SLICES(Memset3D, (GPU(PitchedPtr) To, int Byte, GPU(Extent) Size),
                 (To, Byte, Size), Transfers(slicesOf(To, {}, {}, {}, Size)))
// This one does not wait, and orders itself like the null streams of both
// sides.
INTERPOSE(MemcpyPeer,
          (void *To, int ToDevice, const void *From, int FromDevice,
           size_t Size),
          (To, ToDevice, From, FromDevice, Size),
          transfer(
              Call, [&] { return (gputaint::Transfer{To, From, Size}); },
              Default, ToDevice != FromDevice))
INTERPOSE(MemcpyPeerAsync,
          (void *To, int ToDevice, const void *From, int FromDevice,
           size_t Size, Queue In),
          (To, ToDevice, From, FromDevice, Size, In),
          transfer(
              Call, [&] { return (gputaint::Transfer{To, From, Size}); },
              In ? In : Default, false))
INTERPOSE_TRANSFER(Memcpy,
                   (void *To, const void *From, size_t Size,
                    GPU(MemcpyKind) Kind),
                   (To, From, Size, Kind), (To, From, Size))
INTERPOSE_TRANSFER(Memcpy2D,
                   (void *To, size_t ToPitch, const void *From,
                    size_t FromPitch, size_t Width, size_t Rows,
                    GPU(MemcpyKind) Kind),
                   (To, ToPitch, From, FromPitch, Width, Rows, Kind),
                   (To, From, Width, Rows, ToPitch, FromPitch))
INTERPOSE_TRANSFER(MemcpyToSymbol,
                   (const void *Symbol, const void *From, size_t Size,
                    size_t Offset, GPU(MemcpyKind) Kind),
                   (Symbol, From, Size, Offset, Kind),
                   (inSymbol(Symbol, Offset), From, Size))
INTERPOSE_TRANSFER(MemcpyFromSymbol,
                   (void *To, const void *Symbol, size_t Size, size_t Offset,
                    GPU(MemcpyKind) Kind),
                   (To, Symbol, Size, Offset, Kind),
                   (To, inSymbol(Symbol, Offset), Size))
INTERPOSE_TRANSFER(Memset, (void *To, int Byte, size_t Size), (To, Byte, Size),
                   (To, nullptr, Size))
INTERPOSE_TRANSFER(
    Memset2D, (void *To, size_t Pitch, int Byte, size_t Width, size_t Rows),
    (To, Pitch, Byte, Width, Rows), (To, nullptr, Width, Rows, Pitch))
