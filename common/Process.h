//===- Process.h - Runs other programs --------------------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_PROCESS_H
#define GPUTAINT_COMMON_PROCESS_H

#include <optional>
#include <string>
#include <vector>

namespace gputaint {

/// Runs \p Command with no input, and returns its standard output. Returns
/// std::nullopt if it could not be started.
std::optional<std::string> outputOf(std::vector<std::string> Command);

/// Runs \p Command, and returns its exit status as a shell would report it.
int runAndWait(std::vector<std::string> Command);

/// Replaces this process by \p Command. Returns only if that could not be
/// started.
void replaceProcess(std::vector<std::string> Command);

} // namespace gputaint

#endif
