//===- Scopes.h - Pointers that are declared secret or sinks ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_SCOPES_H
#define GPUTAINT_RUNTIME_DEVICE_SCOPES_H

#include "runtime/device/TaintMap.h"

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

/// With no runtime attached, nothing is secret.
GPUTAINT_INLINE bool useDeclaration(uint64_t Declared) {
  auto *Secret = inGlobalMemory<abi::Declaration>(Declared);
  log(Secret->Logged, abi::Flow::Secret, Secret->Site, Secret->Site);
  return runtime() != nullptr;
}

GPUTAINT_INLINE bool useSecret(const abi::Scope *In) {
  return In && useDeclaration(In->Declared);
}

/// Returns the bytes of \p Set that are to arrive as zeros.
GPUTAINT_INLINE uint32_t storeToSink(const abi::Scope *In, uint64_t Address,
                                     uint32_t Set, uint64_t Site) {
  if (__builtin_expect(!In || !Set, true))
    return 0;
  report(Finding::LeakToSink, Site, Address, Set, withholds());
  return withholds() ? Set : 0;
}

} // namespace gputaint::device

#endif
