//===- Captures.h - Stream capture, and what it forbids ---------*- C++ -*-===//
//
// While a stream is being captured, the work that is put into it becomes the
// nodes of a graph, and does not run. Many calls are forbidden meanwhile. The
// taint runtime must never make one, so the emulator enforces the vendors'
// rules, which docs/emulator.md lists.
//
// Each check here returns Success, or the error of a call that a capture
// forbids. In that case it also invalidates the captures that were in the way.
// An invalidated capture takes no more work, and yields no graph at its end.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_API_CAPTURES_H
#define GPUTAINT_EMULATOR_API_CAPTURES_H

#include "emulator/api/Graph.h"

namespace gputaint::emu {

/// Checks a call that puts work in \p In.
Status checkSubmission(const StreamSet::Stream &In);
/// Checks a call that the vendors describe as potentially unsafe, such as an
/// allocation. The capture modes of the thread and of each capture decide.
Status checkUnsafeCall();
/// Checks a call that waits for \p In, or asks whether it is idle.
Status checkWait(const StreamSet::Stream &In);
/// Checks a copy or fill in \p In whose name does not end in `Async`.
Status checkSynchronousTransfer(const StreamSet::Stream &In);
/// Checks a call that waits for all the work of \p C.
Status checkWait(const Context &C);
/// Checks a call that waits for \p Event, or asks whether it has happened.
Status checkWait(GPU(Event_t) Event);
/// Checks a call that puts something into \p In which cannot be captured.
Status checkUncaptured(const StreamSet::Stream &In);

bool isCapturing(const StreamSet::Stream &In);
/// If \p In is being captured, adds the node that \p Make returns and returns
/// true. Otherwise returns false, and the caller must submit the work itself.
bool capture(const StreamSet::Stream &In,
             llvm::function_ref<NodeAction()> Make);
/// If \p In is being captured, makes \p Event stand for its position in the
/// capture and returns true. Otherwise removes \p Event from any capture.
bool captureRecord(const StreamSet::Stream &In, GPU(Event_t) Event);
/// Makes \p In wait for \p Event in a capture, and returns the call's result.
/// Returns std::nullopt if neither belongs to a capture. \p IsOutside says that
/// the event has been recorded after work that was not captured.
std::optional<Status> captureWait(const StreamSet::Stream &In,
                                  GPU(Event_t) Event, bool IsOutside);

/// Forgets the captures of a context or a stream that is being destroyed.
void dropCaptures(const Context &C);
void dropCapture(const StreamSet::Stream &In);

/// Does the work of the vendors' `StreamGetCaptureInfo`. Every output other
/// than \p State may be null.
Status describeCapture(GPU(Stream_t) Stream, GPU(StreamCaptureStatus) * State,
                       unsigned long long *Id, GPU(Graph_t) * Into,
                       const NodeHandle **Last, size_t *Count);

} // namespace gputaint::emu

#endif
