//===- Process.h - Runs other programs --------------------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_PROCESS_H
#define GPUTAINT_COMMON_PROCESS_H

#include <optional>
#include <string>
#include <vector>

namespace gputaint {

/// The program's standard output, or nothing if it could not start. It gets no
/// input.
std::optional<std::string> outputOf(std::vector<std::string> Command);

/// Returns the exit status as a shell would.
int runAndWait(std::vector<std::string> Command);

/// Returns only if the program could not start.
void replaceProcess(std::vector<std::string> Command);

} // namespace gputaint

#endif
