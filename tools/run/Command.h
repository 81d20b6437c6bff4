//===- Command.h - gputaint run ---------------------------------*- C++ -*-===//
//
// A program that gputaint's drivers have linked finds the runtime by itself.
// Python was linked without it, and loads its GPU code later. `gputaint run`
// starts such a program with an environment that makes up for that:
//
//   LD_PRELOAD        the runtime, before the vendor's library or the emulator
//   PYTHONPATH        the Python package
//   GPUTAINT_PREFIX   the installation, and the options with which the package
//   GPUTAINT_FLAGS    is to have kernels compiled
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_RUN_COMMAND_H
#define GPUTAINT_TOOLS_RUN_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::run {

/// Returns the part of `gputaint --help` that is about this command.
std::string usage();

/// Replaces this process with the command that follows the options in \p Given.
[[noreturn]] void start(const Arguments &Given);

} // namespace gputaint::run

#endif
