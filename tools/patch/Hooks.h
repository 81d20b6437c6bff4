//===- Hooks.h - Stand-ins for the toolkit's tools --------------*- C++ -*-===//
//
// clang is pointed at these in place of the real tools, which they then run.
// Both return the tool's exit status.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_HOOKS_H
#define GPUTAINT_TOOLS_PATCH_HOOKS_H

#include "tools/common/Flags.h"

namespace gputaint::patch {

/// Patches what nvlink has linked: only then are the register counts and stack
/// sizes of relocatable code final. Also objects to embedded PTX.
int runFatbinary(Arguments Given);

/// Patches the cubin of a whole program, which may be all that the build makes.
/// On architectures that cannot be patched, expands each marker in the PTX.
int runPtxas(Arguments Given);

} // namespace gputaint::patch

#endif
