//===- Service.h - Launches the service kernel ------------------*- C++ -*-===//
//
// The service kernel (runtime/device/Service.cpp) is the runtime's own kernel.
// It carries out one abi::Request for each launch, such as copying the taint of
// a range. Its code is embedded in this library.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_SERVICE_H
#define GPUTAINT_RUNTIME_API_SERVICE_H

#include "common/abi/Service.h"
#include "runtime/api/Real.h"

namespace gputaint::api {

/// Loads the service kernel into the current context. CUDA would otherwise do
/// that at its first launch, and may then wait for every kernel that is
/// running.
void loadService();

/// The key and the dimensions with which to launch the service kernel for a
/// request.
struct ServiceLaunch {
  explicit ServiceLaunch(const abi::Request &Work);

  const void *Stub;
  dim3 Grid, Block;
};

} // namespace gputaint::api

#endif
