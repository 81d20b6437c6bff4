//===- Command.h - gputaint compile -----------------------------*- C++ -*-===//
//
// A JIT compiler such as Triton has its own copy of LLVM, which cannot load the
// plugin. It hands its optimised IR to this command instead, and gets back what
// cuModuleLoadData() or hipModuleLoadData() takes: a patched cubin, a code
// object, or bitcode for the emulator.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_MODULE_COMMAND_H
#define GPUTAINT_TOOLS_MODULE_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::compile {

/// Returns the part of `gputaint --help` that is about this command.
std::string usage();

/// Returns the exit status.
int run(const Arguments &Given);

} // namespace gputaint::compile

#endif
