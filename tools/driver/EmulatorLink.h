//===- EmulatorLink.h - Links device code for the emulator ------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_EMULATORLINK_H
#define GPUTAINT_TOOLS_DRIVER_EMULATORLINK_H

#include "tools/common/Flags.h"

namespace gputaint {

/// Stands in for the `lld` that clang runs on AMDGPU code. The inputs are
/// bitcode, and so is the output.
void linkForEmulator(const Arguments &Given);

} // namespace gputaint

#endif
