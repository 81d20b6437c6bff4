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

/// Whether this form of the runtime tracks taint as well as erasing.
bool canTrack();

/// Returns the value of an environment variable. The static runtime always
/// returns std::nullopt.
std::optional<std::string> setting(const char *Name);

/// Returns what llvm-symbolizer prints for an address in a binary, or an empty
/// string if there is no symbolizer. Only one thread may call this at a time.
std::string symbolize(const std::string &Binary, uint64_t Offset);

/// Arranges for the runtime to see the program's frees of host memory. Returns
/// false if it cannot, because another allocator comes first in symbol lookup.
bool watchHostFrees();

} // namespace gputaint::build

#endif
