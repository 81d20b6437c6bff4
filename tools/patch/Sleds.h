//===- Sleds.h - Rewrites the sleds of a linked cubin -----------*- C++ -*-===//
//
// A sled is the run of marker instructions that the plugin leaves before each
// exit of a kernel, as room for the wipe. Hooks.h has the whole picture.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_SLEDS_H
#define GPUTAINT_TOOLS_PATCH_SLEDS_H

#include "tools/patch/Cubin.h"

namespace gputaint::patch {

/// What could not be wiped, with a sentence for each cause, and whether the
/// build has asked for that to be an error.
struct Gaps {
  std::vector<std::string> Causes;
  bool AreErrors = false;
};

/// Puts a wipe in place of each sled, and saves the file if there was one.
Gaps patchSleds(Cubin &File);

} // namespace gputaint::patch

#endif
