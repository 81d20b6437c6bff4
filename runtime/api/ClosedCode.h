//===- ClosedCode.h - GPU code that the runtime cannot see ------*- C++ -*-===//
//
// Closed libraries reach the GPU driver without any call that the runtime
// handles. A program may import hundreds of their functions and call a few, so
// from the first secret on, the runtime watches the calls. It points each
// importing file's slot for such a function at a thunk, which sets a flag and
// jumps on.
//
// Three things cannot be watched, and are reported merely for being in the
// process: a function whose address is stored in data, a library whose
// functions are looked up by name, and a library that has its own copy of the
// vendor's runtime.
//
// The slots of MPI's functions are redirected too, to the checks of BareMpi.h.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_CLOSEDCODE_H
#define GPUTAINT_RUNTIME_API_CLOSEDCODE_H

#include <string>
#include <vector>

namespace gputaint::api {

/// These implement the functions of the same names in VendorApi.h.
void watchClosedCode();
std::vector<std::pair<std::string, std::string>> closedCodeInUse(bool IsFinal);

} // namespace gputaint::api

#endif
