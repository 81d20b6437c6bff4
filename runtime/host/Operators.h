//===- Operators.h - Taint through a framework's operators ------*- C++ -*-===//
//
// A framework such as PyTorch ships its operators as machine code, which is not
// tracked. The Python package sees each operator's inputs and outputs, and has
// the runtime apply one of two rules to their taint:
//
//   copy   each byte of the output gets the taint of its byte of the input
//   mix    each byte of the outputs gets all the taint of all the inputs
//
// An operator that ran on a device is followed in its stream, with no wait. One
// that ran on the CPU is followed at once, and is never a leak, since whatever
// it reads is on the host already.
//
// The views here have no runs: they are layers of lines of contiguous bytes.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_OPERATORS_H
#define GPUTAINT_RUNTIME_HOST_OPERATORS_H

#include "runtime/host/Summaries.h"

#include <span>

namespace gputaint::operators {

using Views = std::span<const gputaint_view>;

/// Whether the calling thread is inside an operator that the Python package
/// will describe. Its kernels, and its calls of closed libraries, are then not
/// `untracked`.
bool isRunning();
/// Says that the calling thread enters such an operator, or leaves it.
void setRunning(bool Enters);

/// \name The rules
/// They return a code of gputaint.h. \p In is the operator's stream, or
/// std::nullopt if it ran on the CPU.
/// @{
/// With \p Converts, each line is one element, which changes its type. All its
/// bytes then get the taint of all the bytes that it had.
int copy(const gputaint_view &To, const gputaint_view &From, bool Converts,
         std::optional<Stream> In);
/// Routes name the operator \p Name.
int mix(Views To, Views From, const char *Name, std::optional<Stream> In);
/// @}

/// Reports a leak if \p From holds a secret. This is for an operator that tells
/// the host something about device memory without copying it, such as whether
/// two tensors are equal. It waits for the stream.
int reveal(Views From, const char *Name, Stream In);

} // namespace gputaint::operators

#endif
