//===- Scopes.h - Pointers that are declared secret or sinks ----*- C++ -*-===//
//
// The operations on an abi::Scope that copies and printf need as well as
// Scopes.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_SCOPES_H
#define GPUTAINT_RUNTIME_DEVICE_SCOPES_H

#include "runtime/device/Events.h"
#include "runtime/device/Taints.h"

namespace gputaint::device {

/// Returns the innermost scope of a sink, or of a secret, whose hull holds the
/// pointer \p Address. Returns null if there is none.
GPUTAINT_INLINE abi::Scope *findScope(const abi::Area *Areas, uint64_t Address,
                                      bool IsSink) {
  for (; Areas; Areas = Areas->Next)
    if (auto *Found =
            reinterpret_cast<abi::Scope *>(const_cast<abi::Area *>(Areas));
        !Areas->Shadow && Address - Areas->Begin < Areas->Size &&
        Found->IsSink == IsSink)
      return Found;
  return nullptr;
}

/// Records the tainted bytes in \p Set as a leak into a sink. Returns a mask of
/// the bytes to withhold, which is 0 unless leaks are blocked.
GPUTAINT_INLINE uint32_t storeToSink(uint64_t Address, Taints Set,
                                     abi::Event &Leak) {
  if (__builtin_expect(!join(Set), true))
    return 0;
  recordLeak(Leak, link().Doorbell, Address, taintedBytes(Set),
             labelsIn(join(Set)));
  return withholds() ? taintedBytes(Set) : 0;
}

} // namespace gputaint::device

#endif
