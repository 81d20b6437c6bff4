//===- Options.h - GPUTAINT_OPTIONS -----------------------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_OPTIONS_H
#define GPUTAINT_RUNTIME_HOST_OPTIONS_H

#include <string>
#include <string_view>

namespace gputaint {

struct Options {
  std::string Report;
  unsigned ExitCode = 66, Verbosity = 0;
  bool Strict = false, Help = false;

  /// Returns what is wrong with \p Text, or nothing.
  std::string parse(std::string_view Text);
  static std::string help();
};

} // namespace gputaint

#endif
