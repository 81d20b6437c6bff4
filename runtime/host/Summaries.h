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

/// Says which views of a flow are listed. For such a view, `start` is the
/// address of an array in device memory that has a pointer to each layer. The
/// pointers are `layer_pitch` bytes apart, and are read when the flow runs.
struct ListedSides {
  bool To = false, From = false;
};

/// The library's function that a flow describes, and the stack of its call.
struct SummarizedCall {
  const char *Function;
  StackDepot::Id Where;
};

enum class FlowKind : uint8_t {
  /// Each line of the target gains all the taint of its line in the source.
  Join,
  /// Like Join, but a secret that arrives where it is not allowed is not
  /// reported. This is for a step whose result a later flow checks.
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
