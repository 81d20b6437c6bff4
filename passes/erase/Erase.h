//===- Erase.h - Emits the epilogue that erases -----------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ERASE_ERASE_H
#define GPUTAINT_PASSES_ERASE_ERASE_H

#include "passes/analysis/SharedTaint.h"
#include "passes/link/DeviceLibrary.h"

namespace gputaint {

struct EraseOptions {
  /// Leave signs in the machine code: for the verifier, and if the target has a
  /// patch step, room for its wipe of stack and registers.
  bool Markers = false;
  /// What cannot be erased is an error, not a warning.
  bool Strict = false;
  /// There is no tracking, and so no shadow to read before a wipe.
  bool Alone = false;
};

/// Each function zeroes its allocas before it returns, and a block as it ends
/// zeroes its shared memory, less what \p Known shows to hold no
/// secret. \p M has been through prepareModule().
/// \p AddPublicPaths may add paths to kernels that leave no secret in shared
/// memory.
void eraseModule(llvm::Module &M, const Target &T, DeviceLibrary &Library,
                 const SharedTaint &Known, EraseOptions Options,
                 llvm::function_ref<void()> AddPublicPaths);

} // namespace gputaint

#endif
