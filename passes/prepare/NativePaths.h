//===- NativePaths.h - Kernels that skip tracking ---------------*- C++ -*-===//
//
// Until the process has a secret there is nothing to track, so a kernel runs an
// untracked copy of its code, which is called its native path:
//
//                     is there a secret yet?
//                      no /            \ yes
//                  native path      tracked path
//
// The kernel itself makes the test, so launches that are already queued, or
// recorded in a graph, take the right path too. While the pass instruments the
// kernel, the copy is kept in a function of its own.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H
#define GPUTAINT_PASSES_PREPARE_NATIVEPATHS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Copies each kernel into a function of its own. This must come before
/// prepareForTracking().
void saveNativePaths(llvm::Module &M, const Target &T);

/// Whether \p F has a native path. If so, its tracked path runs only once there
/// is a secret, and can rely on the taint map being there.
bool hasNativePath(const llvm::Function &F);

/// Moves each copy back into its kernel, behind the test for a secret. This
/// comes after tracking and the wipe of shared memory, which only the tracked
/// path needs.
void restoreNativePaths(llvm::Module &M, const Target &T);

} // namespace gputaint

#endif
