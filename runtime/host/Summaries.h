//===- Summaries.h - Taint through code that is not tracked -----*- C++ -*-===//
//
// The runtime cannot see what a closed library's kernels do. A summary
// describes such a call with flows, each of which cleans a view of memory or
// adds the taint of one view to another. The service kernel carries them out in
// the call's stream.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_SUMMARIES_H
#define GPUTAINT_RUNTIME_HOST_SUMMARIES_H

#include "include/gputaint.h"
#include "runtime/host/Stacks.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Says which views of a flow are listed. The layers of such a view are found
/// through pointers in device memory, which lie at `start`, `layer_pitch`
/// apart, and are read when the flow runs.
struct ListedSides {
  bool To = false, From = false;
};

/// The call of a library that a flow is a part of.
struct SummarizedCall {
  const char *Function;
  StackDepot::Id Where;
};

enum class FlowKind : uint8_t {
  /// Each line of the target gains all the taint of its line in the source.
  Join,
  /// Likewise, but a secret that arrives where none may is not reported. This
  /// is
  /// for a step whose result a later flow checks.
  UncheckedJoin,
  /// Each byte of the target gets the taint of its byte in the source, in place
  /// of its own. The views have the same width and no runs.
  Copy,
};

/// Implements gputaint_flow(), and returns one of the codes of gputaint.h.
int flow(const gputaint_view &To, const gputaint_view *From, Stream In,
         const SummarizedCall &Call, ListedSides Listed = {},
         FlowKind Kind = FlowKind::Join);

/// Returns the number of bytes from the first of a view to its last, or
/// UINT64_MAX if that overflows.
uint64_t spanOf(const gputaint_view &V);

} // namespace gputaint

#endif
