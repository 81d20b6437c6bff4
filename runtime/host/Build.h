//===- Build.h - What differs between the two runtimes ----------*- C++ -*-===//
//
// The runtime is built in two forms. The shared library tracks and erases. The
// static one, for programs that ship, only erases: it reads no environment
// variable and starts no other program. runtime/shared/ and runtime/static/
// each define the functions here.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_BUILD_H
#define GPUTAINT_RUNTIME_HOST_BUILD_H

#include <cstdint>
#include <optional>
#include <string>

namespace gputaint::build {

bool canTrack();

/// Returns the value of an environment variable.
std::optional<std::string> setting(const char *Name);

/// Returns what llvm-symbolizer prints for an address in a binary, or nothing.
/// It is not thread-safe.
std::string symbolize(const std::string &Binary, uint64_t Offset);

/// Makes the runtime learn of the program's frees of host memory. Returns false
/// if it cannot, because another allocator comes first.
bool watchHostFrees();

} // namespace gputaint::build

#endif
