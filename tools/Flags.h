//===- Flags.h - gputaint's options as clang's ------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_FLAGS_H
#define GPUTAINT_TOOLS_FLAGS_H

#include "tools/Toolchain.h"

#include <map>
#include <string>
#include <vector>

namespace gputaint {

using Arguments = std::vector<std::string>;

/// Tells the hook on fatbinary that embedded PTX is an error.
constexpr char StrictFlag[] = "--gputaint-strict";

class BuildOptions {
public:
  /// Returns false if \p Argument is not one of gputaint's, and so is for
  /// clang.
  bool take(const std::string &Argument);

  std::filesystem::path toolkit() const;
  Arguments compileFlags() const;
  /// These go before any other library.
  Arguments linkFlags() const;

  static std::string help();

private:
  std::string mode() const;
  bool erases() const { return mode() == "both" || mode() == "erase"; }

  bool Emulate = false, Relocatable = false;
  std::string CudaPath;
  std::map<std::string, std::string> Values;
};

} // namespace gputaint

#endif
