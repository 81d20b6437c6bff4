//===- PtxWipe.h - Overwrites a thread's state with PTX ---------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_PTXWIPE_H
#define GPUTAINT_TOOLS_PATCH_PTXWIPE_H

#include "tools/patch/Cubin.h"

namespace gputaint::patch {

/// What ptxas has given a kernel, and so what its wipe must cover.
struct Resources {
  bool operator==(const Resources &) const = default;

  unsigned Registers = 0;
  /// The stack has this many bytes above the kernel's stack pointer, which are
  /// its own frame, and this many below, for its callees.
  uint32_t Above = 0, Below = 0;
};
using ResourcesByKernel = std::map<std::string, Resources>;

/// The wipe has a store for each 16 bytes, and leaves a larger stack than this.
constexpr uint32_t LargestPtxStack = 64 << 10;

ResourcesByKernel resourcesIn(const Cubin &File);

/// Whether the pass has asked for this kind of wipe anywhere in \p Ptx.
bool asksForPtxWipe(llvm::StringRef Ptx);

/// Puts a wipe at each single sled marker of each kernel in \p Known. It zeroes
/// the stack. Then it makes so many readings of the clock live at once that
/// they fill all the kernel's general registers and predicates.
std::string expandMarkers(llvm::StringRef Ptx, const ResourcesByKernel &Known);

} // namespace gputaint::patch

#endif
