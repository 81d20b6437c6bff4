//===- Erase.h - Wipes shared memory and local arrays -----------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ERASE_ERASE_H
#define GPUTAINT_PASSES_ERASE_ERASE_H

#include "passes/link/DeviceLibrary.h"

namespace gputaint {

/// Each function zeroes its allocas before it returns, and the last thread out
/// of a block zeroes its shared memory. \p M has been through prepareModule().
void eraseModule(llvm::Module &M, const Target &T, DeviceLibrary &Library);

} // namespace gputaint

#endif
