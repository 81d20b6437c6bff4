//===- EmulatorLink.h - Links device code for the emulator ------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_EMULATORLINK_H
#define GPUTAINT_TOOLS_DRIVER_EMULATORLINK_H

#include "tools/common/Flags.h"

namespace gputaint {

/// Stands in for the device linker that clang runs, which is `lld` for AMD and
/// `clang-nvlink-wrapper` for NVIDIA. \p Given is that linker's command line.
/// Under `--emulate` the inputs are bitcode, and so is the output.
void linkForEmulator(const Arguments &Given);

} // namespace gputaint

#endif
