//===- Service.h - Launches the runtime's own kernel ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_SERVICE_H
#define GPUTAINT_RUNTIME_API_SERVICE_H

#include "common/abi/Service.h"
#include "runtime/api/Real.h"

namespace gputaint::api {

/// Loads the kernel into the current context. CUDA would otherwise do that at
/// its first launch, and may then wait for every kernel that is running.
void loadService();

/// How the kernel is launched for a request.
struct ServiceLaunch {
  explicit ServiceLaunch(const abi::Request &Work);

  const void *Stub;
  dim3 Grid, Block;
};

} // namespace gputaint::api

#endif
