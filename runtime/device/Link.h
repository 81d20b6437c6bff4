//===- Link.h - What the host has told this module --------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LINK_H
#define GPUTAINT_RUNTIME_DEVICE_LINK_H

#include "common/abi/Module.h"
#include "common/abi/Runtime.h"
#include "runtime/device/Platform.h"

/// The link step replaces each call by the address of the module's link, whose
/// address space only it knows.
extern "C" __attribute__((const)) const gputaint::abi::ModuleLink *
__gputaint_link();
/// Likewise in a module that is built in mode `erase`.
extern "C" __attribute__((const)) gputaint::abi::ErasureLink *
__gputaint_link_for_erasure();

namespace gputaint::device {

GPUTAINT_INLINE const abi::ModuleLink &link() { return *__gputaint_link(); }

/// Returns null if no runtime is attached.
GPUTAINT_INLINE abi::Runtime *runtime() {
  return inGlobalMemory<abi::Runtime>(link().Runtime);
}

/// Whether the process has had a secret. Only then is there sure to be a map.
GPUTAINT_INLINE bool isActive() { return link().IsActive != 0; }

GPUTAINT_INLINE bool withholds() { return link().Withholds != 0; }

} // namespace gputaint::device

#endif
