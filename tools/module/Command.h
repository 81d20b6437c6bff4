//===- Command.h - gputaint compile -----------------------------*- C++ -*-===//
//
// A JIT compiler such as Triton has its own copy of LLVM, which cannot load the
// plugin. It hands its optimised IR to this command instead, and gets back what
// cuModuleLoadData() or hipModuleLoadData() takes: a patched cubin, a code
// object, or an image for the emulator.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_MODULE_COMMAND_H
#define GPUTAINT_TOOLS_MODULE_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::compile {

constexpr char Usage[] =
    "compile turns the LLVM IR of kernels into a module that a program can "
    "load.\n"
    "It takes the options of flags, and:\n"
    "  -ffp-contract=fast\n"
    "      fuse any multiplication with an addition\n"
    "  -Xcuda-ptxas OPTION\n"
    "      pass an option to ptxas\n"
    "  --fingerprint\n"
    "      compile nothing, and print a key for caches that changes with the "
    "options,\n"
    "      the tools and the ignore lists\n";

/// Returns the exit status.
int run(const Arguments &Given);

} // namespace gputaint::compile

#endif
