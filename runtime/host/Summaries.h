//===- Summaries.h - Taint through code that is not tracked -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_SUMMARIES_H
#define GPUTAINT_RUNTIME_HOST_SUMMARIES_H

#include "include/gputaint.h"
#include "runtime/host/Stacks.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Says which views of a flow are listed. The layers of such a view do not lie
/// at `start` and `layer_pitch` apart. Pointers to them lie there, in device
/// memory, and are read when the flow runs.
struct ListedSides {
  bool To = false, From = false;
};

/// The call of a library that a flow is a part of.
struct SummarizedCall {
  const char *Function;
  StackDepot::Id Where;
};

/// Does what gputaint_flow() says, and returns one of that header's codes.
int flow(const gputaint_view &To, const gputaint_view *From, Stream In,
         const SummarizedCall &Call, ListedSides Listed = {});

} // namespace gputaint

#endif
