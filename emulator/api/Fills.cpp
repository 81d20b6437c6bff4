//===- Fills.cpp - The memset functions -----------------------------------===//
//
// Every kind of fill is turned into rows of equal words, in the form that a
// graph's node has. One function, fill(), then checks it, and either captures
// it or puts it into its stream. Transfer.h says when the call waits.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Transfer.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

/// Fills \p Rows rows of \p Count words of \p Size bytes.
Status fillRows(void *To, size_t Pitch, uint32_t Value, size_t Size,
                size_t Count, size_t Rows, GPU(Stream_t) Stream, bool Async) {
  GPU(MemsetParams) Shape{};
  Shape.dst = To;
  Shape.pitch = Pitch;
  Shape.value = Value & llvm::maskTrailingOnes<uint32_t>(8 * Size);
  Shape.elementSize = Size;
  Shape.width = Count;
  Shape.height = Rows;
  return fill(Shape, Stream, Async);
}

Status fillWords(void *To, uint32_t Value, size_t Size, size_t Count,
                 GPU(Stream_t) Stream, bool Async) {
  return fillRows(To, Size * Count, Value, Size, Count, 1, Stream, Async);
}

Status fillVolume(const GPU(PitchedPtr) & To, int Value, GPU(Extent) Size,
                  GPU(Stream_t) Stream, bool Async) {
  Status Error = Success;
  for (size_t Z = 0; Z < Size.depth && Error == Success; ++Z)
    Error = fillRows(sliceOf(To, {}, Z), To.pitch, Value, 1, Size.width,
                     Size.height, Stream, Async);
  return Error;
}

void fillRow(char *Row, const GPU(MemsetParams) & Shape) {
  if (Shape.elementSize == 1)
    std::memset(Row, int(Shape.value), Shape.width);
  else
    for (size_t Word = 0; Word < Shape.width; ++Word)
      std::memcpy(Row + (Word * Shape.elementSize), &Shape.value,
                  Shape.elementSize);
}

} // namespace

Status gputaint::emu::fill(const GPU(MemsetParams) & Shape,
                           GPU(Stream_t) Stream, bool Async) {
  return transfer(Stream, Async, [&](Device &D, const StreamSet::Stream &In) {
    if (Shape.width == 0 || Shape.height == 0)
      return Success;
    size_t Bytes =
        llvm::SaturatingMultiply<size_t>(Shape.width, Shape.elementSize);
    Side To(D, Shape.dst, Shape.pitch, Bytes, Shape.height);
    if (!To.Valid || To.Pageable || Shape.elementSize > sizeof Shape.value ||
        (Shape.height > 1 && Bytes > Shape.pitch))
      return GPU(ErrorInvalidValue);
    if (Status Error = To.checkReach(In))
      return Error;
    if (capture(In, [&] { return Shape; }))
      return Success;
    StreamSet::Ticket Op = D.submit(In, [=] {
      for (size_t Row = 0; Row < Shape.height; ++Row)
        fillRow(To.row(Row), Shape);
    });
    return waitFor(D, !Async && !To.OnDevice ? Op : nullptr, *In.Owner);
  });
}

EMULATOR_EXPORT Status GPU(Memset)(void *To, int Value, size_t Size) {
  return fillWords(To, Value, 1, Size, nullptr, false);
}

EMULATOR_EXPORT Status GPU(MemsetAsync)(void *To, int Value, size_t Size,
                                        GPU(Stream_t) Stream) {
  return fillWords(To, Value, 1, Size, Stream, true);
}

EMULATOR_EXPORT Status GPU(Memset2D)(void *To, size_t Pitch, int Value,
                                     size_t Width, size_t Height) {
  return fillRows(To, Pitch, Value, 1, Width, Height, nullptr, false);
}

EMULATOR_EXPORT Status GPU(Memset2DAsync)(void *To, size_t Pitch, int Value,
                                          size_t Width, size_t Height,
                                          GPU(Stream_t) Stream) {
  return fillRows(To, Pitch, Value, 1, Width, Height, Stream, true);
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

#define DEFINE_FILLS(Bits)                                                     \
  UNTYPED(GPU_DRIVER(MemsetD##Bits), void *To, uint##Bits##_t Value,           \
          size_t Count) {                                                      \
    return fillWords(To, Value, sizeof Value, Count, nullptr, false);          \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD##Bits##Async), void *To, uint##Bits##_t Value,    \
          size_t Count, GPU(Stream_t) Stream) {                                \
    return fillWords(To, Value, sizeof Value, Count, Stream, true);            \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD2D##Bits), char *To, size_t Pitch,                 \
          uint##Bits##_t Value, size_t Count, size_t Rows) {                   \
    return fillRows(To, Pitch, Value, sizeof Value, Count, Rows, nullptr,      \
                    false);                                                    \
  }                                                                            \
  UNTYPED(GPU_DRIVER(MemsetD2D##Bits##Async), char *To, size_t Pitch,          \
          uint##Bits##_t Value, size_t Count, size_t Rows,                     \
          GPU(Stream_t) Stream) {                                              \
    return fillRows(To, Pitch, Value, sizeof Value, Count, Rows, Stream,       \
                    true);                                                     \
  }

DEFINE_FILLS(8)
DEFINE_FILLS(16)
DEFINE_FILLS(32)
