//===- InputSummary.h - What the inputs of a link hold ----------*- C++ -*-===//
//
// A compiler driver must know which device code the inputs of a link hold.
// Reading objects takes LLVM's shared library, which is slow to load and which
// a compile does not need. So the driver runs `gputaint --as-reader`, which
// prints a summary of each input, and Link.cpp parses that text.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_INPUTSUMMARY_H
#define GPUTAINT_TOOLS_DRIVER_INPUTSUMMARY_H

#include "tools/common/Flags.h"

namespace gputaint {

/// An object that was compiled with nvcc's `-dc` refers to a symbol of its own
/// with this prefix, and the device link that includes the object defines it.
/// So a host link without the device link fails, and a device link's object is
/// taken from an archive. See include/gputaint/link_checks.h.
constexpr char DeviceLinkPrefix[] = "gputaint_device_link_is_missing_";
/// This many hexadecimal digits follow the prefix.
constexpr unsigned DeviceLinkDigits = 16;

/// What a link needs to know of an object, an archive's member or a shared
/// library.
struct InputSummary {
  /// The file, as the command line names it, and the member if any.
  std::string Path, Member;
  /// "CUDA" or "HIP" if it has device code, and otherwise empty.
  std::string Language;
  /// The architectures for which it has relocatable device code.
  Arguments Architectures;
  /// The options that BuildOptions::record() has left in it.
  Arguments Recorded;
  /// The symbols with DeviceLinkPrefix that it refers to, and that it defines.
  Arguments Needs, Defines;
  /// Whether it is a shared library.
  bool IsShared = false;
  /// Whether its relocatable code is in the form of clang's newer offloading
  /// driver, which is the default for CUDA but not for HIP.
  bool IsForNewDriver = false;
  /// Whether it was compiled with the plugin, and so registers itself with
  /// gputaint's runtime.
  bool HasPlugin = false;
  /// Whether it calls LLVM's OpenMP runtime.
  bool NeedsLibomp = false;
};

/// Prints a summary of each of \p Paths, or of each member if it is an archive.
/// Each line has a key, a space and a value. The key `path` starts another
/// InputSummary, and `end` is the last line. A file that cannot be read is
/// skipped, and left for the linker to report.
void printInputSummaries(const Arguments &Paths);

} // namespace gputaint

#endif
