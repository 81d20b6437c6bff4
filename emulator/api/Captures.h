//===- Captures.h - Stream capture, and what it forbids ---------*- C++ -*-===//
//
// Each check returns the error of a call that a capture forbids, and
// invalidates the captures that stood in its way. An invalidated capture takes
// no more work, and gives no graph when it is ended.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_API_CAPTURES_H
#define GPUTAINT_EMULATOR_API_CAPTURES_H

#include "emulator/api/Graph.h"

namespace gputaint::emu {

/// Checks a call that puts work in \p In.
Status checkSubmission(const StreamSet::Stream &In);
/// Checks a call that the vendors name potentially unsafe, such as an
/// allocation. The modes of the thread and of the captures decide.
Status checkUnsafeCall();
/// Checks a call that waits for \p In, or asks whether it is idle.
Status checkWait(const StreamSet::Stream &In);
/// Checks a copy or fill in \p In whose name does not end in `Async`.
Status checkSynchronousTransfer(const StreamSet::Stream &In);
/// Checks a call that waits for all the work of \p C.
Status checkWait(const Context &C);
/// Checks a call that waits for \p Event, or asks whether it has happened.
Status checkWait(GPU(Event_t) Event);
/// Checks a call that cannot be captured.
Status checkUncaptured(const StreamSet::Stream &In);

bool isCapturing(const StreamSet::Stream &In);
/// Returns false, and does nothing, unless \p In is being captured.
bool capture(const StreamSet::Stream &In,
             llvm::function_ref<NodeAction()> Make);
/// Returns false unless \p In is being captured. The event then belongs to no
/// capture.
bool captureRecord(const StreamSet::Stream &In, GPU(Event_t) Event);
/// Returns nothing if neither \p In nor \p Event belongs to a capture.
/// \p IsOutside says that the event stands for work that is not captured.
std::optional<Status> captureWait(const StreamSet::Stream &In,
                                  GPU(Event_t) Event, bool IsOutside);

/// Forgets the captures of a context or a stream that is being destroyed.
void dropCaptures(const Context &C);
void dropCapture(const StreamSet::Stream &In);

/// Each output but the first may be null.
Status describeCapture(GPU(Stream_t) Stream, GPU(StreamCaptureStatus) * State,
                       unsigned long long *Id, GPU(Graph_t) * Into,
                       const NodeHandle **Last, size_t *Count);

} // namespace gputaint::emu

#endif
