//===- Clang.h - Runs clang with gputaint set up ----------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_CLANG_H
#define GPUTAINT_TOOLS_DRIVER_CLANG_H

#include "tools/driver/Link.h"

#include <functional>

namespace gputaint {

/// Returns what clang's command line \p Words says about the build. Under
/// CMake, the options are already spelled as the plugin's.
BuildOptions optionsOf(const Arguments &Words);

/// Turns \p Given, which has clang's options and gputaint's, into a command for
/// clang with the plugin, the toolkit and the libraries.
Arguments clangCommand(const Arguments &Given,
                       DeviceLink When = DeviceLink::IfNeeded);

/// Runs clangCommand(), and returns its exit status. It may replace this
/// process.
int runClang(const Arguments &Given);

/// The body of a driver's main(). It calls \p Run with the command line, and
/// prints any error under the driver's \p Name.
int runDriver(const char *Name, int Count, char **Values,
              const std::function<int(const Arguments &)> &Run);

} // namespace gputaint

#endif
