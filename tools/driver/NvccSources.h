//===- NvccSources.h - Compiles a source as nvcc would ----------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCSOURCES_H
#define GPUTAINT_TOOLS_DRIVER_NVCCSOURCES_H

#include "tools/driver/NvccTargets.h"

namespace gputaint {

/// The options that all the sources of one nvcc command line share.
class SourceFlags {
public:
  /// Chooses the architectures, with any warnings about them.
  SourceFlags(const NvccLine &Line, const BuildOptions &Options,
              DeviceOutput Output);

  /// Returns clang's options and gputaint's for a source in \p Language, which
  /// is ForCuda, ForCxx or ForC.
  Arguments flagsFor(Scope Language) const;

  /// The names that clang knows the architectures by.
  Arguments architectures() const;

private:
  Arguments commonMacros() const;
  Arguments cudaMacros() const;

  const NvccLine &Line;
  const BuildOptions &Options;
  Arguments TargetFlags;
  /// The architectures as they were named, with any family's suffix.
  Arguments Requested;
  Arguments VersionMacros;
};

} // namespace gputaint

#endif
