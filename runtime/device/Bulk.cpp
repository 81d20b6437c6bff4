//===- Bulk.cpp - Copies and fills ----------------------------------------===//

#include "runtime/device/Place.h"
#include "runtime/device/Scopes.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

/// With no \p From, fills with \p Byte.
GPUTAINT_INLINE void deliver(unsigned char *To, const unsigned char *From,
                             uint32_t Byte, uint32_t Size, uint64_t Zeros) {
  bool Backwards = number(To) - number(From) < Size;
#pragma nounroll
  for (uint32_t Done = 0; Done < Size; ++Done) {
    uint32_t At = Backwards ? Size - 1 - Done : Done;
    uint32_t Value = From ? From[At] : Byte;
    To[At] = Zeros >> At & 1 ? 0 : Value;
  }
}

/// Whether some of the range may turn out to be withheld. A range that spans
/// whole allocations is not looked at in its middle.
GPUTAINT_INLINE bool mayWithhold(const abi::Scope *Sink, uint64_t Begin,
                                 uint64_t Size) {
  return withholds() && (Sink || findRegion(Begin)->Withholds ||
                         findRegion(Begin + Size - 1)->Withholds);
}

} // namespace

extern "C" {

/// Does a short copy or fill, of which the bytes in \p Zeros are withheld.
GPUTAINT_OUTLINED void __gputaint_deliver(unsigned char *To,
                                          const unsigned char *From,
                                          uint32_t Byte, uint32_t Size,
                                          uint64_t Zeros) {
  deliver(To, From, Byte, Size, Zeros);
}

/// The ranges may overlap. With no \p From it is a fill with \p Byte. A side
/// that is not tracked is clean. With \p Tainted, every byte arrives tainted.
/// Returns whether it has also moved the data, as it does to withhold.
GPUTAINT_OUTLINED uint32_t __gputaint_copy(
    uint32_t ToKind, void *ToOrigin, uint64_t ToExtent, uint32_t *ToShadow,
    unsigned char *To, uint32_t FromKind, void *FromOrigin, uint64_t FromExtent,
    uint32_t *FromShadow, const unsigned char *From, uint32_t ToIsTracked,
    uint32_t FromIsTracked, uint32_t Byte, uint64_t Size,
    const abi::Scope *Sink, const void *Site, uint32_t Tainted) {
  Place Target{Space(ToKind), ToOrigin, ToExtent, ToShadow};
  Place Source{Space(FromKind), FromOrigin, FromExtent, FromShadow};
  bool Moves = mayWithhold(Sink, number(To), Size);
  bool Backwards = number(To) - number(From) < Size;
  for (uint64_t Done = 0; Done < Size;) {
    uint32_t Step = Size - Done < abi::BytesPerWord ? Size - Done
                                                    : abi::BytesPerWord,
             All = abi::lowBits(Step);
    uint64_t At = Backwards ? Size - Done - Step : Done;
    uint32_t Set = Tainted ? All : 0;
    if (!Tainted && FromIsTracked)
      Set =
          Source.access({number(From) + At, Step, 1, 0, 0, number(Site)}, true);
    uint32_t Zeros = storeToSink(Sink, number(To) + At, Set, number(Site));
    Set &= ~Zeros;
    if (ToIsTracked)
      Zeros |= Target.access(
          {number(To) + At, Step, 1, Set, All & ~Set, number(Site)}, false);
    if (Moves)
      deliver(To + At, From ? From + At : nullptr, Byte, Step, Zeros);
    Done += Step;
  }
  return Moves;
}

} // extern "C"
