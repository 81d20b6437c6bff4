//===- Sleds.h - Rewrites the sleds of a linked cubin -----------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_SLEDS_H
#define GPUTAINT_TOOLS_PATCH_SLEDS_H

#include "tools/patch/Cubin.h"

namespace gputaint::patch {

/// What could not be wiped, and whether the build asked that to be an error.
struct Gaps {
  std::vector<std::string> Causes;
  bool Strict = false;
};

/// Puts a wipe in place of each sled, and saves the file if there was one.
Gaps patchSleds(Cubin &File);

} // namespace gputaint::patch

#endif
