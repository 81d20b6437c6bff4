//===- Transfer.h - What copies and fills have in common --------*- C++ -*-===//
//
// A copy or fill waits for its own completion only where the vendors document
// that it does. A copy between device buffers, or a fill of one, is
// asynchronous even without `Async` in its name. A copy from or to pageable
// memory always waits.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_API_TRANSFER_H
#define GPUTAINT_EMULATOR_API_TRANSFER_H

#include "emulator/api/Captures.h"

namespace gputaint::emu {

/// The source or the destination of a transfer of Height rows. It is Valid if
/// it lies within one allocation, or is pageable host memory.
struct Side {
  Side(Device &D, const void *Pointer, size_t Pitch, size_t Width,
       size_t Height)
      : Native(untagged(static_cast<char *>(const_cast<void *>(Pointer)))),
        Pitch(Pitch), OnDevice(addressOf(Pointer) & DeviceTag) {
    std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
    size_t Span = llvm::SaturatingMultiplyAdd(Pitch, Height - 1, Width);
    Pageable = !B && !OnDevice;
    Valid = B ? llvm::SaturatingAdd(addressOf(Pointer) - B->Address, Span) <=
                    B->Size
              : Pointer && Pageable;
    if (B && hasUnknownOwner(D, *B, addressOf(Pointer)))
      OnlyFrom = B->Owner;
  }

  char *row(size_t Index) const { return Native + (Index * Pitch); }

  /// Prints and returns an error if the device of \p In cannot reach this
  /// memory.
  Status checkReach(const StreamSet::Stream &In) const {
    if (!OnlyFrom || OnlyFrom == In.Owner)
      return Success;
    printError("a stream of one device accessed the module memory of another");
    return GPU(ErrorIllegalAddress);
  }

  char *Native;
  size_t Pitch;
  bool OnDevice, Pageable, Valid;
  /// If this is not null, only that context can reach the memory, even with
  /// peer access.
  const Context *OnlyFrom = nullptr;
};

/// Runs the \p Body of a copy or fill, if captures allow it.
inline Status transfer(GPU(Stream_t) Stream, bool Async, StreamBody Body) {
  return withStream(Stream, [&](Device &D, const StreamSet::Stream &In) {
    Status Error = Async ? checkSubmission(In) : checkSynchronousTransfer(In);
    return Error ? Error : Body(D, In);
  });
}

inline char *sliceOf(const GPU(PitchedPtr) & Memory, GPU(Pos) At, size_t Z) {
  return static_cast<char *>(Memory.ptr) + At.x +
         (Memory.pitch * (At.y + (Memory.ysize * (At.z + Z))));
}

} // namespace gputaint::emu

#endif
