//===- PtxWipe.h - Overwrites a thread's state with PTX ---------*- C++ -*-===//
//
// This wipe uses only documented PTX, and so needs no patch of the machine
// code. PTX cannot name a physical register, and ptxas deletes a zero that
// nothing reads. So the wipe makes as many values live at once as the kernel
// has registers, which forces ptxas to overwrite them all. The values are
// readings of the clock, which ptxas cannot merge or recompute. Code that never
// runs uses them, which keeps them live up to the exit.
//
// The uniform registers are out of this wipe's reach.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_PTXWIPE_H
#define GPUTAINT_TOOLS_PATCH_PTXWIPE_H

#include "tools/patch/Cubin.h"

namespace gputaint::patch {

/// What ptxas has given a kernel, and so what its wipe must cover.
struct Resources {
  bool operator==(const Resources &) const = default;

  unsigned Registers = 0;
  /// The bytes of stack above the kernel's stack pointer, which are its own
  /// frame, and the bytes below, which are for its callees.
  uint32_t FrameBytes = 0, CalleeBytes = 0;
};
using ResourcesByKernel = std::map<std::string, Resources>;

/// A larger stack than this is not wiped, since the wipe takes one store for
/// each 16 bytes.
constexpr uint32_t LargestPtxStack = 64 << 10;

/// Returns the resources of each function in \p File, by its name.
ResourcesByKernel resourcesIn(const Cubin &File);

/// Whether the pass has asked for this kind of wipe anywhere in \p Ptx.
bool asksForPtxWipe(llvm::StringRef Ptx);

/// Returns \p Ptx with a wipe at each lone sled marker of each of \p Kernels.
/// The wipe zeroes the stack, and then fills the general registers and
/// predicates.
std::string expandMarkers(llvm::StringRef Ptx,
                          const ResourcesByKernel &Kernels);

} // namespace gputaint::patch

#endif
