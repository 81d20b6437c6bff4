//===- Options.h - What the command line asks of the passes -----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_OPTIONS_H
#define GPUTAINT_PASSES_OPTIONS_H

#include "common/abi/Module.h"
#include "passes/erase/Erase.h"
#include "passes/shadow/Track.h"

namespace gputaint {

struct PassOptions {
  /// Reads the `-gputaint-*` options, which have been parsed by then.
  static PassOptions fromCommandLine();

  bool tracks() const { return abi::tracks(Mode); }
  bool erases() const { return abi::erases(Mode); }

  abi::Mode Mode;
  TrackOptions Tracking;
  /// Whether kernels keep a copy to run while there is no secret.
  bool NativePaths;
  /// Whether mode `erase` refuses a kernel that it cannot erase in full.
  bool RejectsIncomplete;
  /// Whether the patch step will follow, and wipe registers and stack.
  bool IsPatched;
  WipeMethod Wipe;
  bool ForEmulator;
  /// If false, the calls to the device runtime stay as they were emitted.
  bool Links;
  llvm::ArrayRef<std::string> IgnoreLists;
};

} // namespace gputaint

#endif
