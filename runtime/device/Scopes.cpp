//===- Scopes.cpp - The calls for declared secrets and sinks --------------===//
//
// A pointer parameter that is declared secret, or a sink, has that meaning only
// while its function runs, and only for its own thread. An abi::Scope stands
// for that span; see common/abi/OnChip.h. These functions keep the scopes up to
// date, and DeviceCalls.def documents each of them.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Scopes.h"

#include "runtime/device/Calls.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

void __gputaint_add_scope(abi::Scope *New, const abi::Area *Next,
                          uint32_t IsSink) {
  *New = {{0, 0, nullptr, Next}, nullptr, IsSink, 0};
}

void __gputaint_start_scope(abi::Scope *Inner, abi::Scope *Outer) {
  if (!Inner)
    return;
  Inner->Hull.Size = 0;
  Inner->Outer = Outer == Inner ? nullptr : Outer;
}

void __gputaint_label_scope(abi::Scope *Inner, const abi::Scope *Outer,
                            uint32_t Label) {
  Inner->Labels = Label | __gputaint_scope_labels(Outer);
}

uint32_t __gputaint_scope_labels(const abi::Scope *In) {
  return In ? In->Labels : 0;
}

abi::Scope *__gputaint_find_scope(const abi::Area *Areas, uint64_t Address,
                                  uint32_t IsSink) {
  return findScope(Areas, Address, IsSink);
}

void __gputaint_leave_scope(abi::Scope *In, uint64_t Address) {
  // When two functions are inlined into one loop, each scope can have been the
  // other's outer one. The chain then has a cycle, so the walk is bounded.
  constexpr uint32_t MaxDepth = 64;
#pragma nounroll
  for (uint32_t Depth = 0; In && Depth < MaxDepth; In = In->Outer, ++Depth) {
    abi::Area &Hull = In->Hull;
    uint64_t End = Hull.Size && Hull.Begin + Hull.Size > Address
                       ? Hull.Begin + Hull.Size
                       : Address + 1;
    Hull.Begin = Hull.Size && Hull.Begin < Address ? Hull.Begin : Address;
    Hull.Size = End - Hull.Begin;
  }
}

void __gputaint_hand_over(const abi::Scope *In, const void *To,
                          abi::Event *Unknown) {
  if (__builtin_expect(In && !(To && isLocal(addressOf(To))), false))
    reportUntracked(*Unknown);
}

void __gputaint_hand_over_half(const abi::Area *Areas, uint32_t Word,
                               abi::Event *Unknown) {
  for (; Areas; Areas = Areas->Next)
    if (!Areas->Shadow && Areas->Size && Word >= Areas->Begin >> 32 &&
        Word <= (Areas->Begin + Areas->Size - 1) >> 32)
      reportUntracked(*Unknown);
}

void __gputaint_hand_over_copy(const abi::Area *Areas, const void *To,
                               const uint8_t *From, uint64_t Size,
                               abi::Event *Unknown) {
  // Only a copy out of local memory matters. A pointer in any other memory was
  // reported when it was stored there.
  if (!isLocal(addressOf(From)) || isLocal(addressOf(To)))
    return;
#pragma nounroll
  for (uint64_t Offset = 0; Offset + sizeof(uint64_t) <= Size; ++Offset) {
    uint64_t Word = 0;
    __builtin_memcpy(&Word, From + Offset, sizeof Word);
    if (findScope(Areas, Word, false) || findScope(Areas, Word, true)) {
      reportUntracked(*Unknown);
      return;
    }
  }
}

uint32_t __gputaint_store_to_sink(const abi::Scope *In, const void *Pointer,
                                  Taints Set, abi::Event *Leak) {
  return In ? storeToSink(addressOf(Pointer), Set, *Leak) : 0;
}

} // extern "C"
