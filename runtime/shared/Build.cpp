//===- Build.cpp - The runtime as a shared library ------------------------===//

#include "runtime/host/Build.h"

#include <cstdlib>

namespace gputaint::build {

bool canTrack() { return true; }

std::optional<std::string> setting(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? std::optional<std::string>(Text) : std::nullopt;
}

} // namespace gputaint::build
