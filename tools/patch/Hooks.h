//===- Hooks.h - Stand-ins for the toolkit's tools --------------*- C++ -*-===//
//
// clang is pointed at these in place of the real tools, which they then run.
// Both return the tool's exit status.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_HOOKS_H
#define GPUTAINT_TOOLS_PATCH_HOOKS_H

#include "tools/common/Flags.h"

#include "llvm/ADT/StringRef.h"

namespace gputaint::patch {

/// Returns a sentence for each part of a cubin's kernels that is not erased.
using Checker = std::vector<std::string> (*)(llvm::StringRef Cubin);

/// Patches what nvlink has linked: only then are the register counts and stack
/// sizes of relocatable code final. Also objects to embedded PTX, and in
/// mode `erase` warns of what \p Check finds in the result.
int runFatbinary(Arguments Given, Checker Check);

/// Patches the cubin of a whole program, which may be all that the build makes.
/// Where the pass has asked for the wipe in PTX, writes that first.
int runPtxas(Arguments Given);

} // namespace gputaint::patch

#endif
