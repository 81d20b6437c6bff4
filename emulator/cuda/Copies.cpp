//===- Copies.cpp - cudaMemcpy, cudaMemset and their kin ------------------===//
//
// A call waits only where NVIDIA documents that it does. A copy between device
// buffers, or a fill of one, is asynchronous even without `Async` in its name.
//
//===----------------------------------------------------------------------===//

#include "emulator/cuda/Call.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

/// One end of a transfer of Height rows.
struct Side {
  Side(Device &D, const void *Pointer, size_t Pitch, size_t Width,
       size_t Height)
      : Native(untagged(static_cast<char *>(const_cast<void *>(Pointer)))),
        Pitch(Pitch), OnDevice(addressOf(Pointer) & DeviceTag) {
    std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
    size_t Span = llvm::SaturatingMultiplyAdd(Pitch, Height - 1, Width);
    Pageable = !B && !OnDevice;
    Valid = B ? Span <= B->Address + B->Size - addressOf(Pointer)
              : Pointer && Pageable;
  }

  char *row(size_t Index) const { return Native + (Index * Pitch); }

  char *Native;
  size_t Pitch;
  bool OnDevice, Pageable, Valid;
};

bool fitsDirection(const Side &To, const Side &From, cudaMemcpyKind Kind) {
  bool ToDevice =
      Kind == cudaMemcpyHostToDevice || Kind == cudaMemcpyDeviceToDevice;
  bool FromDevice =
      Kind == cudaMemcpyDeviceToHost || Kind == cudaMemcpyDeviceToDevice;
  auto Fits = [](const Side &S, bool Device) {
    return Device ? !S.Pageable : !S.OnDevice;
  };
  return Kind == cudaMemcpyDefault ||
         (Fits(To, ToDevice) && Fits(From, FromDevice));
}

cudaError_t finish(Device &D, const Queue::Ticket &Op, bool Wait) {
  if (Wait)
    D.Work.wait(Op);
  return stickyError(D);
}

cudaError_t copy(void *ToPointer, size_t ToPitch, const void *FromPointer,
                 size_t FromPitch, size_t Width, size_t Height,
                 cudaMemcpyKind Kind, cudaStream_t Stream, bool Async) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (unsigned(Kind) > cudaMemcpyDefault)
      return cudaErrorInvalidMemcpyDirection;
    if (Width == 0 || Height == 0)
      return cudaSuccess;
    if (Width > ToPitch || Width > FromPitch)
      return cudaErrorInvalidPitchValue;
    Side To(D, ToPointer, ToPitch, Width, Height);
    Side From(D, FromPointer, FromPitch, Width, Height);
    if (!To.Valid || !From.Valid || !fitsDirection(To, From, Kind))
      return cudaErrorInvalidValue;
    Queue::Ticket Op = D.submit(Id, [=] {
      for (size_t Row = 0; Row < Height; ++Row)
        std::memmove(To.row(Row), From.row(Row), Width);
    });
    return finish(D, Op,
                  To.Pageable || From.Pageable ||
                      !(Async || (To.OnDevice && From.OnDevice)));
  });
}

cudaError_t fill(void *Pointer, size_t Pitch, int Value, size_t Width,
                 size_t Height, cudaStream_t Stream, bool Async) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Width == 0 || Height == 0)
      return cudaSuccess;
    Side To(D, Pointer, Pitch, Width, Height);
    if (!To.Valid || To.Pageable || Width > Pitch)
      return cudaErrorInvalidValue;
    Queue::Ticket Op = D.submit(Id, [=] {
      for (size_t Row = 0; Row < Height; ++Row)
        std::memset(To.row(Row), Value, Width);
    });
    return finish(D, Op, !Async && !To.OnDevice);
  });
}

cudaError_t withSymbol(const void *Symbol, size_t Size, size_t Offset,
                       llvm::function_ref<cudaError_t(void *)> Body) {
  return call([&](Device &D) {
    Variable Found{};
    if (cudaError_t Error = findSymbol(D, Symbol, Found))
      return Error;
    if (Offset > Found.Size || Size > Found.Size - Offset)
      return cudaErrorInvalidValue;
    return Body(reinterpret_cast<void *>(Found.Address + Offset));
  });
}

} // namespace

cudaError_t cudaMemcpy(void *To, const void *From, size_t Size,
                       cudaMemcpyKind Kind) {
  return copy(To, Size, From, Size, Size, 1, Kind, nullptr, false);
}

cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Size,
                            cudaMemcpyKind Kind, cudaStream_t Stream) {
  return copy(To, Size, From, Size, Size, 1, Kind, Stream, true);
}

cudaError_t cudaMemcpy2D(void *To, size_t ToPitch, const void *From,
                         size_t FromPitch, size_t Width, size_t Height,
                         cudaMemcpyKind Kind) {
  return copy(To, ToPitch, From, FromPitch, Width, Height, Kind, nullptr,
              false);
}

cudaError_t cudaMemcpy2DAsync(void *To, size_t ToPitch, const void *From,
                              size_t FromPitch, size_t Width, size_t Height,
                              cudaMemcpyKind Kind, cudaStream_t Stream) {
  return copy(To, ToPitch, From, FromPitch, Width, Height, Kind, Stream, true);
}

cudaError_t cudaMemcpyToSymbol(const void *Symbol, const void *From,
                               size_t Size, size_t Offset,
                               cudaMemcpyKind Kind) {
  return withSymbol(Symbol, Size, Offset,
                    [&](void *To) { return cudaMemcpy(To, From, Size, Kind); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void *Symbol, const void *From,
                                    size_t Size, size_t Offset,
                                    cudaMemcpyKind Kind, cudaStream_t Stream) {
  return withSymbol(Symbol, Size, Offset, [&](void *To) {
    return cudaMemcpyAsync(To, From, Size, Kind, Stream);
  });
}

cudaError_t cudaMemcpyFromSymbol(void *To, const void *Symbol, size_t Size,
                                 size_t Offset, cudaMemcpyKind Kind) {
  return withSymbol(Symbol, Size, Offset, [&](void *From) {
    return cudaMemcpy(To, From, Size, Kind);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Size,
                                      size_t Offset, cudaMemcpyKind Kind,
                                      cudaStream_t Stream) {
  return withSymbol(Symbol, Size, Offset, [&](void *From) {
    return cudaMemcpyAsync(To, From, Size, Kind, Stream);
  });
}

cudaError_t cudaMemset(void *Pointer, int Value, size_t Size) {
  return fill(Pointer, Size, Value, Size, 1, nullptr, false);
}

cudaError_t cudaMemsetAsync(void *Pointer, int Value, size_t Size,
                            cudaStream_t Stream) {
  return fill(Pointer, Size, Value, Size, 1, Stream, true);
}

cudaError_t cudaMemset2D(void *Pointer, size_t Pitch, int Value, size_t Width,
                         size_t Height) {
  return fill(Pointer, Pitch, Value, Width, Height, nullptr, false);
}

cudaError_t cudaMemset2DAsync(void *Pointer, size_t Pitch, int Value,
                              size_t Width, size_t Height,
                              cudaStream_t Stream) {
  return fill(Pointer, Pitch, Value, Width, Height, Stream, true);
}
