//===- NvccSources.h - Compiles a source as nvcc would ----------*- C++ -*-===//
//
// Source that was written for nvcc expects nvcc's macros, and may use
// constructs that only nvcc and gcc accept. SourceFlags gives clang the flags
// for both, along with the translated options of the command line.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCSOURCES_H
#define GPUTAINT_TOOLS_DRIVER_NVCCSOURCES_H

#include "tools/driver/NvccTargets.h"

namespace gputaint {

/// The options that all the sources of one nvcc command line share.
class SourceFlags {
public:
  /// Chooses the architectures, and prints any warnings about them.
  SourceFlags(const NvccLine &Line, const BuildOptions &Options,
              DeviceOutput Output);

  /// Returns clang's options and gputaint's for a source in \p Language, which
  /// is ForCuda, ForCxx or ForC.
  Arguments flagsFor(Scope Language) const;

  /// Returns the architectures of the build, by the names that clang knows.
  Arguments architectures() const;

private:
  Arguments commonMacros() const;
  Arguments cudaMacros() const;

  const NvccLine &Line;
  const BuildOptions &Options;
  /// Clang's options for the architectures.
  Arguments TargetFlags;
  /// The architectures as they were named, with any family's suffix.
  Arguments Requested;
  Arguments VersionMacros;
};

} // namespace gputaint

#endif
