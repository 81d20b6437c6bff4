//===- Families.h - Architectures such as sm_100f ---------------*- C++ -*-===//
//
// Clang 22 does not know the names that end in `f`, which stand for a family of
// chips. So it compiles for the plain architecture, and the hooks on ptxas and
// fatbinary put the family's name back. This can go once clang knows them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_FAMILIES_H
#define GPUTAINT_TOOLS_DRIVER_FAMILIES_H

#include "tools/common/Flags.h"

namespace gputaint {

/// Replaces each family in clang's arguments by its plain architecture. With \p
/// ForGPU, it also adds the arguments that tell the hooks to restore the
/// family. The emulator has no use for them.
void replaceFamilies(Arguments &ForClang, bool ForGPU);

} // namespace gputaint

#endif
