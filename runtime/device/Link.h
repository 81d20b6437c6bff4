//===- Link.h - What the host has told this module --------------*- C++ -*-===//
//
// Device code reads its module's abi::ModuleLink through these functions.
// common/abi/Module.h describes the link.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LINK_H
#define GPUTAINT_RUNTIME_DEVICE_LINK_H

#include "common/abi/Module.h"
#include "common/abi/Runtime.h"
#include "runtime/device/Platform.h"

/// This function has no definition. The link step replaces each call by the
/// address of the module's link, because only that step knows in which address
/// space the link lies.
extern "C" __attribute__((const)) const gputaint::abi::ModuleLink *
__gputaint_link();
/// The link step replaces this function in the same way, in mode `erase`.
extern "C" __attribute__((const)) gputaint::abi::ErasureLink *
__gputaint_link_for_erasure();

namespace gputaint::device {

GPUTAINT_INLINE const abi::ModuleLink &link() { return *__gputaint_link(); }

/// Returns the state that all modules share, or null if the program runs
/// without gputaint's runtime.
GPUTAINT_INLINE abi::Runtime *runtime() {
  return inGlobalMemory<abi::Runtime>(link().Runtime);
}

/// Returns whether the process has had a secret. Until it has, the map may not
/// exist.
GPUTAINT_INLINE bool isActive() { return link().IsActive != 0; }

/// Returns whether leaks are blocked, so that zeros must replace the secrets.
GPUTAINT_INLINE bool withholds() { return link().Withholds != 0; }

} // namespace gputaint::device

#endif
