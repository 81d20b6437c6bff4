//===- Hooks.h - Stand-ins for the toolkit's tools --------------*- C++ -*-===//
//
// The patch step makes an NVIDIA kernel wipe its registers and stack as it
// exits. The plugin cannot do that itself: ptxas deletes writes to dead
// registers, and only ptxas knows the final register count and the spills. So
// the plugin leaves a "sled", a run of marker instructions, before each exit,
// and the wipe is written over it in the finished machine code:
//
//   plugin       ptxas, nvlink        patch step
//   pmevent      PMTRIG               wait for earlier instructions
//   pmevent  ->  PMTRIG           ->  zero the stack and the registers
//   ...          ...                  EXIT
//   ret          EXIT                 NOP ...
//
// The step runs inside two "hooks", scripts that clang finds in place of the
// toolkit's ptxas and fatbinary. Each calls one of the functions below, which
// runs the real program and returns its exit status.
//
// Sleds.h finds and rewrites the sleds, with the instructions from Wipe.h. From
// sm_100 on, the default is instead to write the wipe in PTX; see PtxWipe.h.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_HOOKS_H
#define GPUTAINT_TOOLS_PATCH_HOOKS_H

#include "tools/common/Flags.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace gputaint::patch {

/// A function that returns a sentence for each part of a cubin's kernels that
/// is not erased. The caller passes the verifier, on which this folder does not
/// depend.
using Checker =
    llvm::Expected<std::vector<std::string>> (*)(llvm::StringRef Cubin);

/// Stands in for fatbinary. It patches each cubin that nvlink has linked, since
/// only then are the register counts and stack sizes of relocatable code final.
/// It also reports embedded PTX, and in mode `erase` warns of what \p Check
/// finds in the result.
int runFatbinary(Arguments Given, Checker Check);

/// Stands in for ptxas. It writes the wipe in PTX where the plugin has asked
/// for that. Unless the code is relocatable it then patches the cubin, since a
/// build with `-cubin` never runs fatbinary.
int runPtxas(Arguments Given);

} // namespace gputaint::patch

#endif
