//===- Link.h - Fits a link to what its inputs hold -------------*- C++ -*-===//
//
// Builds seldom repeat their compile options when they link. Without them,
// clang would leave relocatable device code out of the program and say nothing.
// So a compiler driver reads the objects and archives of a link, and adds the
// options that they need.
//
// A "device link" is the step that joins the relocatable device code of several
// objects into code that a card can run.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_LINK_H
#define GPUTAINT_TOOLS_DRIVER_LINK_H

#include "tools/driver/InputSummary.h"

namespace gputaint {

/// Whether a link includes the device link.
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

/// Returns the compile options that make a program in mode `erase` warn if it
/// was linked without the runtime. Other modes need none.
Arguments runtimeCheckFlags(const BuildOptions &Options);

/// The objects, archives and libraries of one link.
class LinkInputs {
public:
  /// Reads the files that clang's command line \p Words names, and the
  /// libraries that it names with `-l` and `-L`.
  explicit LinkInputs(const Arguments &Words);

  bool hasRelocatableCode() const;

  /// Returns the options that all of gputaint's objects were compiled with.
  Arguments sharedOptions() const;

  /// Changes \p Words and \p Options so that no device code is lost. It is an
  /// error if the inputs cannot make one program.
  void adjustLink(Arguments &Words, BuildOptions &Options,
                  DeviceLink When) const;

private:
  bool isDeviceLinked() const;
  Arguments commonArchitectures(const Arguments &Named) const;
  void linkDeviceCode(Arguments &Words, BuildOptions &Options) const;

  std::vector<InputSummary> Inputs;
};

} // namespace gputaint

#endif
