//===- Clang.h - Runs clang with gputaint set up ----------------*- C++ -*-===//
//
// gputaint has three compiler drivers, so that a build needs only another name
// for its compiler. Each turns its command line into commands for clang, and
// all of those pass through clangCommand():
//
//   gputaint-nvcc ----> NvccLine -> Nvcc.cpp: one command for each step --+
//   gputaint-clang++ -> NvccLine -> translateForClang() ------------------+
//   gputaint-hipcc ---> HipccMain.cpp: hipcc's options and defaults ------+
//                                                                         |
//   clang++ <- BuildOptions adds <- LinkInputs reads <- clangCommand() <--+
//              gputaint's flags     a link's objects
//
// The drivers run once for each source file, so they must start quickly. They
// link only LLVM's Option and Support archives, and not its shared library.
//
// In this folder, a "word" is one element of a command line. A function that
// meets a bad command line ends the process with an error.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_CLANG_H
#define GPUTAINT_TOOLS_DRIVER_CLANG_H

#include "tools/driver/Link.h"

namespace gputaint {

/// Returns what clang's command line \p Words says about the build. gputaint's
/// options may be spelled as users give them, or as the plugin takes them,
/// which is how they arrive from CMake.
BuildOptions optionsOf(const Arguments &Words);

/// Turns \p Given, which has clang's options and gputaint's, into a command for
/// clang with the plugin, the toolkit and the libraries.
Arguments clangCommand(const Arguments &Given,
                       DeviceLink When = DeviceLink::IfNeeded);

/// Runs clangCommand(), and returns its exit status. It may replace this
/// process.
int runClang(const Arguments &Given);

/// The body of a compiler driver's main(). It expands response files, and calls
/// \p Run with the result. Errors are printed under \p Name, and give status 1.
int runDriver(const char *Name, int Count, char **Values,
              llvm::function_ref<int(const Arguments &)> Run);

} // namespace gputaint

#endif
