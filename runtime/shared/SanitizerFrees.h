//===- SanitizerFrees.h - Frees under a sanitizer's allocator ---*- C++ -*-===//
//
// A sanitizer's allocator is linked into the program, and so its `free` comes
// before this library's (HostFrees.cpp). The sanitizers offer hooks instead.
// Those report a `realloc` only as one allocation and one free, so the runtime
// looks at the call stack to see that the two belong together.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_SHARED_SANITIZERFREES_H
#define GPUTAINT_RUNTIME_SHARED_SANITIZERFREES_H

namespace gputaint {

/// Installs the hooks, so that marks and permissions end at a free, and marks
/// move at a `realloc`. Returns false if the program has no sanitizer.
bool watchSanitizerFrees();

} // namespace gputaint

#endif
