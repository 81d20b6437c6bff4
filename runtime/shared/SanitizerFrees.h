//===- SanitizerFrees.h - Frees under a sanitizer's allocator ---*- C++ -*-===//
//
// A sanitizer's allocator is part of the program, and so comes before this
// library. It offers hooks instead, but reports a `realloc` only as one
// allocation and one free. The call stack shows that the two belong together.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_SHARED_SANITIZERFREES_H
#define GPUTAINT_RUNTIME_SHARED_SANITIZERFREES_H

namespace gputaint {

/// Makes marks and permissions end at such frees, and marks move at a
/// `realloc`. Returns false if the program has no sanitizer.
bool watchSanitizerFrees();

} // namespace gputaint

#endif
