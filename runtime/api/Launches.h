//===- Launches.h - Describes and fits launches -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_LAUNCHES_H
#define GPUTAINT_RUNTIME_API_LAUNCHES_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// \p Extra is the driver API's list that may pack the arguments.
KernelLaunch describeLaunch(const void *Stub, dim3 Grid, dim3 Block,
                            void **Arguments, void **Extra = nullptr);

/// The dynamic shared memory to launch with. It is less if the kernel has no
/// use for it, and tracking has taken its place.
size_t fitShared(const void *Stub, size_t Wanted);

} // namespace gputaint::api

#endif
