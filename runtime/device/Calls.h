//===- Calls.h - Declares the functions that the pass calls -----*- C++ -*-===//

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
