//===- Hooks.h - Stand-ins for the toolkit's tools --------------*- C++ -*-===//
//
// clang is pointed at these in place of the real tools, which they then run.
// Both return the tool's exit status.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_HOOKS_H
#define GPUTAINT_TOOLS_PATCH_HOOKS_H

#include "tools/Flags.h"

namespace gputaint::patch {

/// Patches each cubin. Only here, after nvlink, are register counts and stack
/// sizes final in every kind of build.
int runFatbinary(Arguments Given);

/// On architectures that cannot be patched, expands each marker in the PTX.
int runPtxas(Arguments Given);

} // namespace gputaint::patch

#endif
