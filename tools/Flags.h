//===- Flags.h - gputaint's options as clang's ------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_FLAGS_H
#define GPUTAINT_TOOLS_FLAGS_H

#include "tools/Toolchain.h"

#include <map>
#include <string>
#include <vector>

namespace gputaint {

using Arguments = std::vector<std::string>;

class BuildOptions {
public:
  /// Returns false if \p Argument is not one of gputaint's.
  bool take(const std::string &Argument);

  bool emulates() const { return Emulate; }
  Arguments compileFlags() const;
  /// These go before any other library.
  Arguments linkFlags() const;

  static std::string help();

private:
  std::string mode() const;

  bool Emulate = false;
  std::string CudaPath;
  std::map<std::string, std::string> Values;
};

} // namespace gputaint

#endif
