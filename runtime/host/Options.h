//===- Options.h - The settings in GPUTAINT_OPTIONS -------------*- C++ -*-===//
//
// The runtime reads this variable once, before the program starts. The table in
// Options.cpp gives each key its default and its help text, and names the
// field here that it sets.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_OPTIONS_H
#define GPUTAINT_RUNTIME_HOST_OPTIONS_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gputaint {

struct Options {
  /// The values of `on_leak`.
  enum class Action : uint8_t { Report, Block, Abort };

  /// Whether a copy or a store delivers zeros in place of bytes that would
  /// leak.
  bool withholds() const { return OnLeak != Action::Report; }

  std::string Report, Suppressions, NcclFolder;
  Action OnLeak = Action::Report;
  unsigned ExitCode = 66, Verbosity = 0, ExitWait = 10, Labels = 8,
           NcclWait = 60;
  bool Strict = false, Help = false, Stale = false;

  /// Sets the fields that \p Text names. Returns an error message, which is
  /// empty if the text is valid.
  std::string parse(std::string_view Text);
  /// Returns the lines that `help=1` prints.
  static std::vector<std::string> help();
};

} // namespace gputaint

#endif
