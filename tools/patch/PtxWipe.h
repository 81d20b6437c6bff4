//===- PtxWipe.h - Overwrites registers with documented PTX -----*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_PTXWIPE_H
#define GPUTAINT_TOOLS_PATCH_PTXWIPE_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>

namespace gputaint::patch {

using RegisterCounts = std::map<std::string, unsigned>;

/// At each sled marker of each kernel in \p Counts, makes so many readings of
/// the clock live at once that they fill all its general registers.
std::string expandMarkers(llvm::StringRef Ptx, const RegisterCounts &Counts);

} // namespace gputaint::patch

#endif
