//===- Bulk.cpp - Copies and fills ----------------------------------------===//
//
// Follows taint through a kernel's `memcpy`, `memmove` and `memset` when they
// are too long to be treated as loads and stores, or their length is not a
// constant. The range is handled in pieces of abi::MaxAccessBytes, from its end
// if the two sides overlap in a way that needs it.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Anywhere.h"
#include "runtime/device/Calls.h"
#include "runtime/device/Scopes.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

/// Copies \p Size bytes as `memmove` would or, if \p From is null, fills them
/// with \p Byte. The bytes in the mask \p Zeros are written as zeros.
GPUTAINT_INLINE void deliver(unsigned char *To, const unsigned char *From,
                             uint32_t Byte, uint32_t Size, uint64_t Zeros) {
  bool Backwards = addressOf(To) - addressOf(From) < Size;
#pragma nounroll
  for (uint32_t Done = 0; Done < Size; ++Done) {
    uint32_t At = Backwards ? Size - 1 - Done : Done;
    uint32_t Value = From ? From[At] : Byte;
    To[At] = Zeros >> At & 1 ? 0 : Value;
  }
}

} // namespace

extern "C" {

GPUTAINT_OUTLINED void __gputaint_deliver(uint8_t *To, const uint8_t *From,
                                          uint32_t Byte, uint32_t Size,
                                          uint64_t Zeros) {
  deliver(To, From, Byte, Size, Zeros);
}

GPUTAINT_OUTLINED uint32_t __gputaint_copy(
    uint8_t *To, const abi::Area *ToAreas, const uint8_t *From,
    const abi::Area *FromAreas, uint32_t Byte, uint64_t Size, uint32_t Flags,
    uint32_t Added, abi::Event *Events, uint32_t Origin) {
  using abi::CopyEvent;
  using abi::CopyFlags;
  if (!isActive())
    return false;
  // Whether a byte must be withheld is known only when its piece is reached. So
  // while leaks are blocked, this function moves the data itself, unless the
  // destination is on chip and is not a sink.
  bool MovesData =
      withholds() && (Flags & CopyFlags::ToSink ||
                      !(isLocal(addressOf(To)) || isShared(addressOf(To))));
  bool Backwards = addressOf(To) - addressOf(From) < Size;
  abi::Event *CopyEvents = Events + abi::storeEventCount(MapLayout);
#pragma nounroll
  for (uint64_t Done = 0; Done < Size;) {
    uint32_t Step = Size - Done < abi::MaxAccessBytes ? Size - Done
                                                      : abi::MaxAccessBytes,
             All = abi::lowBits(Step), Zeros = 0;
    uint64_t At = Backwards ? Size - Done - Step : Done;
    Taints Set = spreadOver(Added, Step);
    if (Flags & CopyFlags::TracksFrom)
      Set |=
          loadAnywhere({addressOf(From) + At, Step, 1, AccessFlags::Cautious},
                       FromAreas, CopyEvents + CopyEvent::MissedLoad);
    if (Flags & CopyFlags::ToSink)
      Zeros = storeToSink(addressOf(To) + At, Set, CopyEvents[CopyEvent::Sink]);
    if (Flags & CopyFlags::TracksTo)
      Zeros |=
          storeAnywhere({addressOf(To) + At, Step, 1, AccessFlags::Cautious},
                        {without(Set, Zeros), All, Events, Origin}, ToAreas,
                        CopyEvents + CopyEvent::MissedStore);
    if (MovesData)
      deliver(To + At, From ? From + At : nullptr, Byte, Step, Zeros);
    Done += Step;
  }
  return MovesData;
}

} // extern "C"
