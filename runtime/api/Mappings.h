//===- Mappings.h - Memory that the program maps itself ---------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_MAPPINGS_H
#define GPUTAINT_RUNTIME_API_MAPPINGS_H

#include "runtime/api/Contexts.h"

namespace gputaint::api {

/// Implements VendorApi::zeroPhysical(), by mapping the memory for a moment.
bool zeroPhysical(void *Handle, uint64_t Size, const Contexts::OpenContext &In);

} // namespace gputaint::api

#endif
