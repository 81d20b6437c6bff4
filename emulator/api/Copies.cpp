//===- Copies.cpp - Copies and fills --------------------------------------===//
//
// A call waits only where the vendors document that it does. A copy between
// device buffers, or a fill of one, is asynchronous even without `Async` in its
// name.
//
//===----------------------------------------------------------------------===//

#include "common/DriverCopies.h"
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
    if (capture(Id, [&] {
          GPU(Memcpy3DParms) Copy{};
          Copy.dstPtr = {ToPointer, ToPitch, Width, Height};
          Copy.srcPtr = {const_cast<void *>(FromPointer), FromPitch, Width,
                         Height};
          Copy.extent = {Width, Height, 1};
          Copy.kind = Kind;
          return Copy;
        }))
      return Success;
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
    if (capture(Id, [&] {
          GPU(MemsetParams) Fill{};
          Fill.dst = Pointer;
          Fill.pitch = Pitch;
          Fill.value = uint8_t(Value);
          Fill.elementSize = 1;
          Fill.width = Width;
          Fill.height = Height;
          return Fill;
        }))
      return Success;
    Queue::Ticket Op = D.submit(Id, [=] {
      for (size_t Row = 0; Row < Height; ++Row)
        std::memset(To.row(Row), Value, Width);
    });
    return finish(D, Op, !Async && !To.OnDevice);
  });
}

char *sliceOf(const GPU(PitchedPtr) & Memory, GPU(Pos) At, size_t Z) {
  return static_cast<char *>(Memory.ptr) + At.x +
         (Memory.pitch * (At.y + (Memory.ysize * (At.z + Z))));
}

Status copyVolume(const GPU(Memcpy3DParms) * Given, GPU(Stream_t) Stream,
                  bool Async) {
  return Given ? gputaint::emu::copyVolume(*Given, Stream, Async, false)
               : record(GPU(ErrorInvalidValue));
}

Status copyToPeer(const gputaint::PeerCopy *Given, GPU(Stream_t) Stream,
                  bool Async) {
  if (!Given)
    return record(GPU(ErrorInvalidValue));
  return onDevice(std::max<unsigned>(Given->To.Device, Given->From.Device),
                  [&](Device &) {
                    return gputaint::emu::copyVolume(Given->withoutDevices(),
                                                     Stream, Async, false);
                  });
}

Status fillRows(char *To, size_t Pitch, uint32_t Value, size_t Size,
                size_t Count, size_t Rows, GPU(Stream_t) Stream) {
  Status Error = Success;
  for (size_t Row = 0; Row < Rows && Error == Success; ++Row)
    Error = fillWords(To + (Row * Pitch), Value, Size, Count, Stream);
  return Error;
}

Status fillVolume(const GPU(PitchedPtr) & To, int Value, GPU(Extent) Size,
                  GPU(Stream_t) Stream, bool Async) {
  Status Error = Success;
  for (size_t Z = 0; Z < Size.depth && Error == Success; ++Z)
    Error = fill(sliceOf(To, {}, Z), To.pitch, Value, Size.width, Size.height,
                 Stream, Async);
  return Error;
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

/// Each of the \p Size bytes of a word is a column of its own.
Status gputaint::emu::fillWords(void *To, uint32_t Value, size_t Size,
                                size_t Count, GPU(Stream_t) Stream) {
  Status Error = Success;
  for (size_t Byte = 0; Byte < Size && Error == Success; ++Byte)
    Error = fill(static_cast<char *>(To) + Byte, Size,
                 int(Value >> (8 * Byte) & 0xff), 1, Count, Stream, true);
  return Error;
}

Status gputaint::emu::copyVolume(GPU(Memcpy3DParms) P, GPU(Stream_t) Stream,
                                 bool Async, bool InBytes) {
  resolveArrays(P, InBytes);
  Status Error = Success;
  for (size_t Z = 0; Z < P.extent.depth && Error == Success; ++Z)
    Error = copy(sliceOf(P.dstPtr, P.dstPos, Z), P.dstPtr.pitch,
                 sliceOf(P.srcPtr, P.srcPos, Z), P.srcPtr.pitch, P.extent.width,
                 P.extent.height, P.kind, Stream, Async);
  return Error;
}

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

EMULATOR_EXPORT Status GPU(Memcpy3D)(const GPU(Memcpy3DParms) * Copy) {
  return copyVolume(Copy, nullptr, false);
}
EMULATOR_EXPORT Status GPU(Memcpy3DAsync)(const GPU(Memcpy3DParms) * Copy,
                                          GPU(Stream_t) Stream) {
  return copyVolume(Copy, Stream, true);
}
EMULATOR_EXPORT Status GPU(Memset3D)(GPU(PitchedPtr) To, int Value,
                                     GPU(Extent) Size) {
  return fillVolume(To, Value, Size, nullptr, false);
}
EMULATOR_EXPORT Status GPU(Memset3DAsync)(GPU(PitchedPtr) To, int Value,
                                          GPU(Extent) Size,
                                          GPU(Stream_t) Stream) {
  return fillVolume(To, Value, Size, Stream, true);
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
  return GPU(MemcpyPeerAsync)(To, ToDevice, From, FromDevice, Size, nullptr);
}

UNTYPED(GPU(Memcpy3DPeer), const gputaint::PeerCopy *Copy) {
  return copyToPeer(Copy, nullptr, false);
}
UNTYPED(GPU(Memcpy3DPeerAsync), const gputaint::PeerCopy *Copy,
        GPU(Stream_t) Stream) {
  return copyToPeer(Copy, Stream, true);
}

#define DEFINE_FILLS(Bits)                                                     \
  UNTYPED(GPU_DRIVER(MemsetD##Bits), void *To, uint##Bits##_t Value,           \
          size_t Count) {                                                      \
    return fillWords(To, Value, sizeof Value, Count, nullptr);                 \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD##Bits##Async), void *To, uint##Bits##_t Value,    \
          size_t Count, GPU(Stream_t) Stream) {                                \
    return fillWords(To, Value, sizeof Value, Count, Stream);                  \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD2D##Bits), char *To, size_t Pitch,                 \
          uint##Bits##_t Value, size_t Count, size_t Rows) {                   \
    return fillRows(To, Pitch, Value, sizeof Value, Count, Rows, nullptr);     \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD2D##Bits##Async), char *To, size_t Pitch,          \
          uint##Bits##_t Value, size_t Count, size_t Rows,                     \
          GPU(Stream_t) Stream) {                                              \
    return fillRows(To, Pitch, Value, sizeof Value, Count, Rows, Stream);      \
  }

DEFINE_FILLS(8)
DEFINE_FILLS(16)
DEFINE_FILLS(32)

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
