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

#include <optional>
#include <string>
#include <vector>

namespace gputaint::build {

bool canTrack();

/// Returns the value of an environment variable.
std::optional<std::string> setting(const char *Name);

/// Returns what llvm-symbolizer prints for these arguments, or nothing.
std::string symbolize(const std::vector<std::string> &Arguments);

} // namespace gputaint::build

#endif
