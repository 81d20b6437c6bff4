//===- Launches.h - Describes and fits launches -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_LAUNCHES_H
#define GPUTAINT_RUNTIME_API_LAUNCHES_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// Builds a KernelLaunch from the parameters of a launch. \p Extra is the
/// driver API's list of options, which may hold the arguments in one buffer.
KernelLaunch describeLaunch(const void *Stub, dim3 Grid, dim3 Block,
                            void **Arguments, void **Extra = nullptr);

/// Returns how much dynamic shared memory to launch a kernel with, if the
/// program asks for \p Wanted. Instrumentation may have added static shared
/// memory, so that the request no longer fits. If the kernel never uses its
/// dynamic shared memory, the request is then reduced to what does fit.
size_t fitShared(const void *Stub, size_t Wanted);

} // namespace gputaint::api

#endif
