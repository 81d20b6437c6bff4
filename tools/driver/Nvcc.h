//===- Nvcc.h - Builds what nvcc would --------------------------*- C++ -*-===//
//
// As nvcc does, this compiles each source by itself, and then links, archives
// or runs the result. Every step is a command for clang or for binutils.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCC_H
#define GPUTAINT_TOOLS_DRIVER_NVCC_H

#include "tools/common/Flags.h"

namespace gputaint {

/// Runs a command line in nvcc's grammar, and returns the exit status.
int runNvcc(const Arguments &Given);

} // namespace gputaint

#endif
