//===- Command.h - gputaint verify ------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_COMMAND_H
#define GPUTAINT_TOOLS_VERIFY_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::verify {

constexpr char Usage[] =
    "verify checks in the machine code that each kernel is erased. It takes:\n"
    "  --release          also demand mode erase, and the runtime in a linked "
    "program\n"
    "  --arch=LIST        judge only these architectures, each of which must "
    "be there\n"
    "  --accept-ptx-wipe  pass the uniform registers that the wipe in PTX "
    "leaves\n"
    "  --json             print the verdicts as JSON\n";

/// Prints the verdicts, and returns whether the file passes. Throws UsageError
/// for bad arguments, and for a file that it cannot read.
bool run(const Arguments &Given);

} // namespace gputaint::verify

#endif
