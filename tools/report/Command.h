//===- Command.h - gputaint report ------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_REPORT_COMMAND_H
#define GPUTAINT_TOOLS_REPORT_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::report {

extern const char Usage[];

void run(const Arguments &Given);

} // namespace gputaint::report

#endif
