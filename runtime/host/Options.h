//===- Options.h - GPUTAINT_OPTIONS -----------------------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_OPTIONS_H
#define GPUTAINT_RUNTIME_HOST_OPTIONS_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gputaint {

struct Options {
  enum class Action : uint8_t { Report, Block, Abort };

  bool withholds() const { return OnLeak != Action::Report; }

  std::string Report, Suppressions;
  Action OnLeak = Action::Report;
  unsigned ExitCode = 66, Verbosity = 0, ExitWait = 10, Labels = 8;
  bool Strict = false, Help = false, Stale = false;

  /// Returns what is wrong with \p Text, or nothing.
  std::string parse(std::string_view Text);
  static std::vector<std::string> help();
};

} // namespace gputaint

#endif
