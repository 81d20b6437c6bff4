//===- Nvcc.h - nvcc's options as clang's -----------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCC_H
#define GPUTAINT_TOOLS_DRIVER_NVCC_H

#include "tools/common/Flags.h"

namespace gputaint {

/// Replaces the common options that only nvcc has, and drops the architectures
/// that the emulator would not run.
Arguments translateNvccOptions(const Arguments &Given);

} // namespace gputaint

#endif
