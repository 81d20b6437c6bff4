//===- Summaries.h - Taint through code that is not tracked -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_SUMMARIES_H
#define GPUTAINT_RUNTIME_HOST_SUMMARIES_H

#include "include/gputaint.h"
#include "runtime/host/Driver.h"

namespace gputaint {

/// Does what gputaint_flow() says, and returns one of that header's codes.
int flow(const gputaint_view &To, const gputaint_view *From, Stream In);

} // namespace gputaint

#endif
