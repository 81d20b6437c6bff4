//===- Link.h - Fits a link to what its inputs hold -------------*- C++ -*-===//
//
// Builds seldom repeat their compile options when they link. Clang would then
// link relocatable device code into a program that has none, and say nothing.
// So the drivers read the objects and archives, and add what these need.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_LINK_H
#define GPUTAINT_TOOLS_DRIVER_LINK_H

#include "tools/driver/Binaries.h"

namespace gputaint {

enum class DeviceLink : uint8_t {
  /// Device code is linked, unless an input is a device link of all of it.
  IfNeeded,
  /// Only device code is linked, into an object: nvcc's `-dlink`.
  Only,
  /// No device code is linked: nvcc's `-nodlink`.
  Never,
};

/// Returns the compile options that make an object refer to its device link;
/// see DeviceLinkPrefix. \p Identity tells the object from the program's
/// others.
Arguments deviceLinkFlags(const Arguments &Identity);

/// Returns the compile options that make a program warn if it lacks the
/// runtime, where the plugin does not see to that.
Arguments runtimeCheckFlags(const BuildOptions &Options);

class LinkInputs {
public:
  /// Reads the files that clang's command line \p Words names, and the
  /// libraries that it names with `-l` and `-L`.
  explicit LinkInputs(const Arguments &Words);

  bool hasRelocatableCode() const;

  /// Returns the options that all of gputaint's objects were compiled with.
  Arguments sharedOptions() const;

  /// Changes \p Words and \p Options so that no device code is lost. Throws if
  /// the inputs cannot make one program.
  void fit(Arguments &Words, BuildOptions &Options, DeviceLink When) const;

private:
  bool isDeviceLinked() const;
  Arguments commonArchitectures(const Arguments &Named) const;
  void linkDeviceCode(Arguments &Words, BuildOptions &Options) const;

  std::vector<Binary> Binaries;
};

} // namespace gputaint

#endif
