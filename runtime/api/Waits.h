//===- Waits.h - Waits for a context beside captures ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_WAITS_H
#define GPUTAINT_RUNTIME_API_WAITS_H

#include "runtime/host/VendorApi.h"

namespace gputaint::api {

/// Implements VendorApi::synchronizeContext().
VendorApi::WaitResult synchronizeContext(int Context, bool AsFree);

} // namespace gputaint::api

#endif
