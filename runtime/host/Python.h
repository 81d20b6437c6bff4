//===- Python.h - The Python calls that led into the runtime ----*- C++ -*-===//
//
// If the process is a Python interpreter, the place that a user wants to see is
// a line of Python. The runtime reads those lines through CPython's public C
// API, which it finds through weak symbols, so it neither links with Python nor
// depends on one version of it.
//
// That API needs the interpreter's lock, the GIL, which frameworks release
// around their calls of the GPU. The calling thread must not take it back: it
// may hold a lock of the framework's, for which the GIL's owner is waiting. So
// it asks a thread of the runtime's to take the GIL and read its frames, and
// gives up if no answer comes. The stack then has no Python lines.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PYTHON_H
#define GPUTAINT_RUNTIME_HOST_PYTHON_H

#include "runtime/host/Stacks.h"

namespace gputaint::python {

/// Returns up to \p MaxDepth Python frames of the calling thread, innermost
/// first, without those of gputaint's own package. The result is empty if the
/// thread is not running Python.
Stack callers(size_t MaxDepth);

/// Whether \p Address lies in the binary that holds the interpreter. The
/// process must have one.
bool isInterpreterCode(void *Address);

} // namespace gputaint::python

#endif
