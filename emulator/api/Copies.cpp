//===- Copies.cpp - Copies between host and device memory -----------------===//
//
// Every kind of copy is turned into the parameters of a 3-D copy. One function
// then checks it, and either captures it or puts it into its stream. Transfer.h
// says when the call waits.
//
//===----------------------------------------------------------------------===//

#include "common/DriverCopies.h"
#include "emulator/api/Transfer.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cstring>
#include <dlfcn.h>

using namespace gputaint::emu;

namespace {

bool fitsDirection(const Side &To, const Side &From, GPU(MemcpyKind) Kind) {
  bool ToDevice =
      Kind == GPU(MemcpyHostToDevice) || Kind == GPU(MemcpyDeviceToDevice);
  bool FromDevice =
      Kind == GPU(MemcpyDeviceToHost) || Kind == GPU(MemcpyDeviceToDevice);
  auto Fits = [](const Side &S, bool Device) {
    return Device ? !S.Pageable : !S.OnDevice;
  };
  return Kind == GPU(MemcpyDefault) ||
         (Fits(To, ToDevice) && Fits(From, FromDevice));
}

/// Does the copy \p P, whose arrays have been replaced by their memory. If the
/// stream is being captured, \p AsNode becomes the graph's node instead.
Status copy(const GPU(Memcpy3DParms) & P, const CopyCall &AsNode,
            GPU(Stream_t) Stream, bool Async) {
  return transfer(Stream, Async, [&](Device &D, const StreamSet::Stream &In) {
    size_t Width = P.extent.width, Height = P.extent.height;
    if (unsigned(P.kind) > GPU(MemcpyDefault))
      return GPU(ErrorInvalidMemcpyDirection);
    if (Width == 0 || Height == 0 || P.extent.depth == 0)
      return Success;
    if (Width > P.dstPtr.pitch || Width > P.srcPtr.pitch)
      return GPU(ErrorInvalidPitchValue);
    std::vector<std::pair<Side, Side>> Slices;
    bool Waits = false;
    for (size_t Z = 0; Z < P.extent.depth; ++Z) {
      Side To(D, sliceOf(P.dstPtr, P.dstPos, Z), P.dstPtr.pitch, Width, Height);
      Side From(D, sliceOf(P.srcPtr, P.srcPos, Z), P.srcPtr.pitch, Width,
                Height);
      if (!To.Valid || !From.Valid || !fitsDirection(To, From, P.kind))
        return GPU(ErrorInvalidValue);
      for (const Side &Each : {To, From})
        if (Status Error = Each.checkReach(In))
          return Error;
      Waits |= To.Pageable || From.Pageable ||
               !(Async || (To.OnDevice && From.OnDevice));
      Slices.emplace_back(To, From);
    }
    if (capture(In, [&] { return AsNode; }))
      return Success;
    StreamSet::Ticket Op = D.submit(In, [=, Slices = std::move(Slices)] {
      for (const auto &[To, From] : Slices)
        for (size_t Row = 0; Row < Height; ++Row)
          std::memmove(To.row(Row), From.row(Row), Width);
    });
    return waitFor(D, Waits ? Op : nullptr, *In.Owner);
  });
}

Status copyBytes(void *To, const void *From, size_t Size, GPU(MemcpyKind) Kind,
                 GPU(Stream_t) Stream, bool Async) {
  CopyCall Copy = CopyCall::linear(To, From, Size, Kind);
  return copy(Copy.Shape, Copy, Stream, Async);
}

Status copyRows(void *To, size_t ToPitch, const void *From, size_t FromPitch,
                size_t Width, size_t Height, GPU(MemcpyKind) Kind,
                GPU(Stream_t) Stream, bool Async) {
  GPU(Memcpy3DParms) Shape{};
  Shape.dstPtr = {To, ToPitch, Width, Height};
  Shape.srcPtr = {const_cast<void *>(From), FromPitch, Width, Height};
  Shape.extent = {Width, Height, 1};
  Shape.kind = Kind;
  return copy(Shape, {Shape}, Stream, Async);
}

/// The `hipMemcpyAsync` that the process as a whole uses. It may be that of a
/// library which is loaded in front of the emulator, such as the taint runtime.
void *const ExportedCopy =
    SymbolCopiesReenter ? dlsym(RTLD_DEFAULT, "hipMemcpyAsync") : nullptr;

/// Does an asynchronous copy to or from a symbol. Outside a capture, ROCm does
/// that by calling its own exported `hipMemcpyAsync`, so an interposer sees two
/// calls. The emulator does the same, since the taint runtime must cope with
/// it.
Status copySymbol(void *To, const void *From, size_t Size, GPU(MemcpyKind) Kind,
                  GPU(Stream_t) Stream) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    if (!ExportedCopy || isCapturing(In))
      return copyBytes(To, From, Size, Kind, Stream, true);
    llvm::SaveAndRestore WasPerThread(NullStreamIsPerThread, false);
    return reinterpret_cast<decltype(&GPU(MemcpyAsync))>(ExportedCopy)(
        To, From, Size, Kind,
        !Stream && WasPerThread.get() ? GPU(StreamPerThread) : Stream);
  });
}

Status copyVolume(const GPU(Memcpy3DParms) * Given, GPU(Stream_t) Stream,
                  bool Async) {
  return Given ? gputaint::emu::copyVolume(*Given, Stream, Async, false)
               : recordError(GPU(ErrorInvalidValue));
}

Status copyToPeer(const gputaint::PeerCopy *Given, GPU(Stream_t) Stream,
                  bool Async) {
  if (!Given)
    return recordError(GPU(ErrorInvalidValue));
  return onDevice(std::max<unsigned>(Given->To.Device, Given->From.Device),
                  [&](Device &) {
                    return gputaint::emu::copyVolume(Given->withoutDevices(),
                                                     Stream, Async, false);
                  });
}

} // namespace

Status gputaint::emu::copyVolume(GPU(Memcpy3DParms) P, GPU(Stream_t) Stream,
                                 bool Async, bool InBytes) {
  GPU(Memcpy3DParms) Resolved = P;
  resolveArrays(Resolved, InBytes);
  return copy(Resolved, {InBytes ? Resolved : P}, Stream, Async);
}

EMULATOR_EXPORT Status GPU(Memcpy)(void *To, const void *From, size_t Size,
                                   GPU(MemcpyKind) Kind) {
  return copyBytes(To, From, Size, Kind, nullptr, false);
}

EMULATOR_EXPORT Status GPU(MemcpyAsync)(void *To, const void *From, size_t Size,
                                        GPU(MemcpyKind) Kind,
                                        GPU(Stream_t) Stream) {
  return copyBytes(To, From, Size, Kind, Stream, true);
}

EMULATOR_EXPORT Status GPU(Memcpy2D)(void *To, size_t ToPitch, const void *From,
                                     size_t FromPitch, size_t Width,
                                     size_t Height, GPU(MemcpyKind) Kind) {
  return copyRows(To, ToPitch, From, FromPitch, Width, Height, Kind, nullptr,
                  false);
}

EMULATOR_EXPORT Status GPU(Memcpy2DAsync)(void *To, size_t ToPitch,
                                          const void *From, size_t FromPitch,
                                          size_t Width, size_t Height,
                                          GPU(MemcpyKind) Kind,
                                          GPU(Stream_t) Stream) {
  return copyRows(To, ToPitch, From, FromPitch, Width, Height, Kind, Stream,
                  true);
}

EMULATOR_EXPORT Status GPU(MemcpyToSymbol)(const void *Symbol, const void *From,
                                           size_t Size, size_t Offset,
                                           GPU(MemcpyKind) Kind) {
  return withSymbol(Symbol, Size, Offset, [&](void *To) {
    return GPU(Memcpy)(To, From, Size, Kind);
  });
}

EMULATOR_EXPORT Status GPU(MemcpyToSymbolAsync)(const void *Symbol,
                                                const void *From, size_t Size,
                                                size_t Offset,
                                                GPU(MemcpyKind) Kind,
                                                GPU(Stream_t) Stream) {
  return withSymbol(Symbol, Size, Offset, [&](void *To) {
    return copySymbol(To, From, Size, Kind, Stream);
  });
}

EMULATOR_EXPORT Status GPU(MemcpyFromSymbol)(void *To, const void *Symbol,
                                             size_t Size, size_t Offset,
                                             GPU(MemcpyKind) Kind) {
  return withSymbol(Symbol, Size, Offset, [&](void *From) {
    return GPU(Memcpy)(To, From, Size, Kind);
  });
}

EMULATOR_EXPORT Status GPU(MemcpyFromSymbolAsync)(void *To, const void *Symbol,
                                                  size_t Size, size_t Offset,
                                                  GPU(MemcpyKind) Kind,
                                                  GPU(Stream_t) Stream) {
  return withSymbol(Symbol, Size, Offset, [&](void *From) {
    return copySymbol(To, From, Size, Kind, Stream);
  });
}

EMULATOR_EXPORT Status GPU(Memcpy3D)(const GPU(Memcpy3DParms) * Copy) {
  return copyVolume(Copy, nullptr, false);
}
EMULATOR_EXPORT Status GPU(Memcpy3DAsync)(const GPU(Memcpy3DParms) * Copy,
                                          GPU(Stream_t) Stream) {
  return copyVolume(Copy, Stream, true);
}

EMULATOR_EXPORT Status GPU(MemcpyPeerAsync)(void *To, int ToDevice,
                                            const void *From, int FromDevice,
                                            size_t Size, GPU(Stream_t) Stream) {
  return onDevice(std::max<unsigned>(ToDevice, FromDevice), [&](Device &) {
    return GPU(MemcpyAsync)(To, From, Size, GPU(MemcpyDeviceToDevice), Stream);
  });
}

EMULATOR_EXPORT Status GPU(MemcpyPeer)(void *To, int ToDevice, const void *From,
                                       int FromDevice, size_t Size) {
  return onDevice(std::max<unsigned>(ToDevice, FromDevice), [&](Device &) {
    return GPU(Memcpy)(To, From, Size, GPU(MemcpyDeviceToDevice));
  });
}

UNTYPED(GPU(Memcpy3DPeer), const gputaint::PeerCopy *Copy) {
  return copyToPeer(Copy, nullptr, false);
}
UNTYPED(GPU(Memcpy3DPeerAsync), const gputaint::PeerCopy *Copy,
        GPU(Stream_t) Stream) {
  return copyToPeer(Copy, Stream, true);
}

#define DEFINE_COPIES(Name, Kind)                                              \
  UNTYPED(GPU_DRIVER(Name), void *To, const void *From, size_t Size) {         \
    return GPU(Memcpy)(To, From, Size, GPU(Kind));                             \
  }                                                                            \
  UNTYPED(GPU_DRIVER(Name##Async), void *To, const void *From, size_t Size,    \
          GPU(Stream_t) Stream) {                                              \
    return GPU(MemcpyAsync)(To, From, Size, GPU(Kind), Stream);                \
  }

DEFINE_COPIES(MemcpyHtoD, MemcpyHostToDevice)
DEFINE_COPIES(MemcpyDtoH, MemcpyDeviceToHost)
DEFINE_COPIES(MemcpyDtoD, MemcpyDeviceToDevice)
