//===- Binaries.h - What the inputs of a link hold --------------*- C++ -*-===//
//
// Reading objects takes LLVM's shared library, which is slow to load. So the
// drivers, which seldom need it, leave the reading to `gputaint --as-reader`.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_BINARIES_H
#define GPUTAINT_TOOLS_DRIVER_BINARIES_H

#include "tools/common/Flags.h"

namespace gputaint {

/// An object that was compiled with nvcc's `-dc` refers to a symbol of its own
/// with this prefix, and the device link that includes the object defines it.
/// So a host link without the device link fails, and a device link's object is
/// taken from an archive. See include/gputaint/link_checks.h.
constexpr char DeviceLinkPrefix[] = "gputaint_device_link_is_missing_";
/// This many hexadecimal digits follow the prefix.
constexpr unsigned DeviceLinkDigits = 16;

/// An object, a member of an archive, or a shared library.
struct Binary {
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
  /// Whether it tells gputaint's runtime of itself.
  bool HasPlugin = false;
  /// Whether it calls LLVM's OpenMP runtime.
  bool NeedsLibomp = false;
};

/// Prints what each of \p Paths holds. Each line has a key, a space and a
/// value. The key `path` starts another Binary, and `end` is the last. A file
/// that cannot be read is left for the linker to object to.
void printBinaries(const Arguments &Paths);

} // namespace gputaint

#endif
