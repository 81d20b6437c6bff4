//===- Copies.cpp - Copies and fills --------------------------------------===//
//
// A call waits only where the vendors document that it does. A copy between
// device buffers, or a fill of one, is asynchronous even without `Async` in its
// name.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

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

Status finish(Device &D, const Queue::Ticket &Op, bool Wait) {
  if (Wait)
    D.Work.wait(Op);
  return stickyError(D);
}

Status copy(void *ToPointer, size_t ToPitch, const void *FromPointer,
            size_t FromPitch, size_t Width, size_t Height, GPU(MemcpyKind) Kind,
            GPU(Stream_t) Stream, bool Async) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (unsigned(Kind) > GPU(MemcpyDefault))
      return GPU(ErrorInvalidMemcpyDirection);
    if (Width == 0 || Height == 0)
      return Success;
    if (Width > ToPitch || Width > FromPitch)
      return GPU(ErrorInvalidPitchValue);
    Side To(D, ToPointer, ToPitch, Width, Height);
    Side From(D, FromPointer, FromPitch, Width, Height);
    if (!To.Valid || !From.Valid || !fitsDirection(To, From, Kind))
      return GPU(ErrorInvalidValue);
    Queue::Ticket Op = D.submit(Id, [=] {
      for (size_t Row = 0; Row < Height; ++Row)
        std::memmove(To.row(Row), From.row(Row), Width);
    });
    return finish(D, Op,
                  To.Pageable || From.Pageable ||
                      !(Async || (To.OnDevice && From.OnDevice)));
  });
}

Status fill(void *Pointer, size_t Pitch, int Value, size_t Width, size_t Height,
            GPU(Stream_t) Stream, bool Async) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Width == 0 || Height == 0)
      return Success;
    Side To(D, Pointer, Pitch, Width, Height);
    if (!To.Valid || To.Pageable || Width > Pitch)
      return GPU(ErrorInvalidValue);
    Queue::Ticket Op = D.submit(Id, [=] {
      for (size_t Row = 0; Row < Height; ++Row)
        std::memset(To.row(Row), Value, Width);
    });
    return finish(D, Op, !Async && !To.OnDevice);
  });
}

Status withSymbol(const void *Symbol, size_t Size, size_t Offset,
                  llvm::function_ref<Status(void *)> Body) {
  return call([&](Device &D) {
    Variable Found{};
    if (Status Error = findSymbol(D, Symbol, Found))
      return Error;
    if (Offset > Found.Size || Size > Found.Size - Offset)
      return GPU(ErrorInvalidValue);
    return Body(reinterpret_cast<void *>(Found.Address + Offset));
  });
}

} // namespace

EMULATOR_EXPORT Status GPU(Memcpy)(void *To, const void *From, size_t Size,
                                   GPU(MemcpyKind) Kind) {
  return copy(To, Size, From, Size, Size, 1, Kind, nullptr, false);
}

EMULATOR_EXPORT Status GPU(MemcpyAsync)(void *To, const void *From, size_t Size,
                                        GPU(MemcpyKind) Kind,
                                        GPU(Stream_t) Stream) {
  return copy(To, Size, From, Size, Size, 1, Kind, Stream, true);
}

EMULATOR_EXPORT Status GPU(Memcpy2D)(void *To, size_t ToPitch, const void *From,
                                     size_t FromPitch, size_t Width,
                                     size_t Height, GPU(MemcpyKind) Kind) {
  return copy(To, ToPitch, From, FromPitch, Width, Height, Kind, nullptr,
              false);
}

EMULATOR_EXPORT Status GPU(Memcpy2DAsync)(void *To, size_t ToPitch,
                                          const void *From, size_t FromPitch,
                                          size_t Width, size_t Height,
                                          GPU(MemcpyKind) Kind,
                                          GPU(Stream_t) Stream) {
  return copy(To, ToPitch, From, FromPitch, Width, Height, Kind, Stream, true);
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
    return GPU(MemcpyAsync)(To, From, Size, Kind, Stream);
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
    return GPU(MemcpyAsync)(To, From, Size, Kind, Stream);
  });
}

EMULATOR_EXPORT Status GPU(Memset)(void *Pointer, int Value, size_t Size) {
  return fill(Pointer, Size, Value, Size, 1, nullptr, false);
}

EMULATOR_EXPORT Status GPU(MemsetAsync)(void *Pointer, int Value, size_t Size,
                                        GPU(Stream_t) Stream) {
  return fill(Pointer, Size, Value, Size, 1, Stream, true);
}

EMULATOR_EXPORT Status GPU(Memset2D)(void *Pointer, size_t Pitch, int Value,
                                     size_t Width, size_t Height) {
  return fill(Pointer, Pitch, Value, Width, Height, nullptr, false);
}

EMULATOR_EXPORT Status GPU(Memset2DAsync)(void *Pointer, size_t Pitch,
                                          int Value, size_t Width,
                                          size_t Height, GPU(Stream_t) Stream) {
  return fill(Pointer, Pitch, Value, Width, Height, Stream, true);
}
