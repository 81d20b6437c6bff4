//===- NvccTargets.h - nvcc's rules for architectures and PTX ---*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCTARGETS_H
#define GPUTAINT_TOOLS_DRIVER_NVCCTARGETS_H

#include "tools/driver/NvccLine.h"

namespace gputaint {

/// What is to become of the device code.
enum class DeviceOutput : uint8_t {
  /// The sources are only preprocessed, or have no device code.
  None,
  /// The code for one architecture is written by itself, as PTX or as a cubin.
  OneArchitecture,
  FatBinary,
  Relocatable,
};

/// Returns clang's options for what `-arch`, `-code` and `-gencode` ask for, or
/// in nvcc's grammar for nvcc's default. Warns where the result differs from
/// nvcc's.
Arguments translateTargets(const NvccLine &Line, const BuildOptions &Options,
                           DeviceOutput Output, bool IsQuiet);

} // namespace gputaint

#endif
