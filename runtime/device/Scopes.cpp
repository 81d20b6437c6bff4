//===- Scopes.cpp - The calls for declared secrets and sinks --------------===//

#include "runtime/device/Scopes.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

/// A function's scopes join its chain of areas at once, and are empty.
void __gputaint_add_scope(abi::Scope *New, const abi::Area *Next,
                          const void *Declared, uint32_t IsSink) {
  *New = {{0, 0, nullptr, Next}, nullptr, number(Declared), IsSink};
}

/// Also ends the scope's earlier life, and at its function's end takes null.
void __gputaint_start_scope(abi::Scope *Own, abi::Scope *Outer) {
  if (!Own)
    return;
  Own->Hull.Size = 0;
  Own->Outer = Outer == Own ? nullptr : Outer;
}

abi::Scope *__gputaint_find_scope(const abi::Area *Areas, uint64_t Address,
                                  uint32_t IsSink) {
  return findScope(Areas, Address, IsSink);
}

/// A pointer of the scope \p In, if that is not null, is leaving registers.
void __gputaint_leave_scope(abi::Scope *In, uint64_t Address) {
  // Inlined into a loop, two scopes can each have been the other's outer one.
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

/// These two return whether what is read, or marked, is secret.
uint32_t __gputaint_read_secret(const abi::Scope *In) { return useSecret(In); }
uint32_t __gputaint_mark_secret(const void *Declared) {
  return useDeclaration(number(Declared));
}

uint32_t __gputaint_store_to_sink(const abi::Scope *In, const void *Pointer,
                                  uint32_t Set, const void *Site) {
  return storeToSink(In, number(Pointer), Set, number(Site));
}

} // extern "C"
