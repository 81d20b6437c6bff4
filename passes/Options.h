//===- Options.h - What the command line asks of the passes -----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_OPTIONS_H
#define GPUTAINT_PASSES_OPTIONS_H

#include "common/abi/Module.h"
#include "passes/erase/Erase.h"
#include "passes/shadow/Track.h"

namespace gputaint {

/// The settings that all the passes share. common/Options.def describes the
/// options from which they come.
struct PassOptions {
  /// Reads the `-gputaint-*` options. Clang has parsed them by the time that it
  /// builds its pipeline.
  static PassOptions fromCommandLine();

  bool tracks() const { return abi::tracks(Mode); }
  bool erases() const { return abi::erases(Mode); }

  abi::Mode Mode;
  TrackOptions Tracking;
  /// Whether each kernel keeps an untracked copy, which runs while the process
  /// has no secret.
  bool NativePaths;
  /// Whether mode `erase` refuses a kernel that it cannot erase in full.
  bool RejectsIncomplete;
  /// Whether the patch step will follow, and wipe registers and stack.
  bool IsPatched;
  WipeMethod Wipe;
  bool ForEmulator;
  /// Whether the device runtime is linked in. Tests turn this off, to see the
  /// calls to it as they were emitted.
  bool Links;
  llvm::ArrayRef<std::string> IgnoreLists;
};

} // namespace gputaint

#endif
