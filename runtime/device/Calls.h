//===- Calls.h - Declares the functions that the pass calls -----*- C++ -*-===//
//
// Each file that defines one of these functions includes this header. The
// compiler then checks the definition against its row in DeviceCalls.def.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_CALLS_H
#define GPUTAINT_RUNTIME_DEVICE_CALLS_H

#include "runtime/device/Taints.h"

namespace gputaint {

using device::Taints;

#define GPUTAINT_DEVICE_CALL(Name, Symbol, Result, Parameters)                 \
  extern "C" Result __gputaint_##Symbol Parameters;
#include "common/abi/DeviceCalls.def"

} // namespace gputaint

#endif
