//===- Build.cpp - The runtime as a shared library ------------------------===//
//
// The shared library's answers to runtime/host/Build.h. HostFrees.cpp and
// Symbolizer.cpp define the two that are longer.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Build.h"

#include <cstdlib>

namespace gputaint::build {

bool canTrack() { return true; }

std::optional<std::string> setting(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? std::optional<std::string>(Text) : std::nullopt;
}

} // namespace gputaint::build
