//===- Command.h - gputaint verify ------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_COMMAND_H
#define GPUTAINT_TOOLS_VERIFY_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::verify {

/// Returns the help for this command.
std::string usage();

/// Prints the verdicts, and returns whether the file passes. A bad argument or
/// a file that cannot be read ends the process with an error.
bool run(const Arguments &Given);

} // namespace gputaint::verify

#endif
