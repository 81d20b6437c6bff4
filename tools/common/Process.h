//===- Process.h - Runs other programs --------------------------*- C++ -*-===//
//
// A command is a list of words, the first of which names the program. A name
// without a slash is looked for in PATH. No shell is involved.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_PROCESS_H
#define GPUTAINT_TOOLS_COMMON_PROCESS_H

#include <optional>
#include <string>
#include <vector>

namespace gputaint {

/// The words of a command line, or of a part of one.
using Arguments = std::vector<std::string>;

/// Returns the value of the variable \p Name, which is empty if it is not set.
std::string environmentVariable(const char *Name);

/// Runs \p Command with no input, and returns its standard output whatever its
/// exit status is. Returns std::nullopt if the program cannot start.
std::optional<std::string> outputOf(const Arguments &Command);

/// The exit status that a shell gives to a program that cannot start.
constexpr int CannotStartStatus = 127;

/// Runs \p Command, and returns its exit status as a shell would: 128 plus the
/// number of the signal that killed it, or CannotStartStatus.
int runAndWait(const Arguments &Command);

/// Makes this process run \p Command in place of the current program. Returns,
/// with the cause in `errno`, only if the program cannot start.
void replaceProcess(Arguments Command);

} // namespace gputaint

#endif
