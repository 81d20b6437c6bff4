//===- NativePaths.h - Kernels that skip tracking ---------------*- C++ -*-===//
//
// Until the process has a secret, a kernel runs a copy of its original code.
// The device decides, so queued launches and graphs need no care. While the
// kernel is tracked, the copy waits in a function of its own.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H
#define GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Puts the copies aside, before the kernels are prepared for tracking.
void saveNativePaths(llvm::Module &M, const Target &T);

/// Whether \p F has such a copy. Its own body then runs only once there is a
/// secret, and so only with a taint map.
bool hasNativePath(const llvm::Function &F);

/// Puts the copies back, after the prologues that only the tracked path needs.
void restoreNativePaths(llvm::Module &M, const Target &T);

} // namespace gputaint

#endif
