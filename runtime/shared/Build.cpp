//===- Build.cpp - The runtime as a shared library ------------------------===//

#include "runtime/host/Build.h"

#include "common/Process.h"

#include <cstdlib>

namespace gputaint::build {

bool canTrack() { return true; }

std::optional<std::string> setting(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? std::optional<std::string>(Text) : std::nullopt;
}

std::string symbolize(const std::vector<std::string> &Arguments) {
  std::vector<std::string> Candidates{GPUTAINT_BUILD_SYMBOLIZER,
                                      "llvm-symbolizer"};
  if (std::optional<std::string> Chosen = setting("GPUTAINT_SYMBOLIZER"))
    Candidates = {*Chosen};
  for (const std::string &Program : Candidates) {
    std::vector<std::string> Command{Program};
    Command.insert(Command.end(), Arguments.begin(), Arguments.end());
    // With no environment, it neither preloads this library nor asks a server.
    if (std::optional<std::string> Output = outputOf(Command, false))
      return *Output;
  }
  return "";
}

} // namespace gputaint::build
