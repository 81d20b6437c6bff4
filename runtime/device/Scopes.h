//===- Scopes.h - Pointers that are declared secret or sinks ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_SCOPES_H
#define GPUTAINT_RUNTIME_DEVICE_SCOPES_H

#include "runtime/device/Events.h"
#include "runtime/device/Taints.h"

namespace gputaint::device {

/// The innermost scope that may have made the pointer \p Address, or null.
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

/// Reports the bytes in \p Set, and returns those that are to arrive as zeros.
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
