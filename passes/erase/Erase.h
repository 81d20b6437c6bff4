//===- Erase.h - Emits the epilogue that erases -----------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ERASE_ERASE_H
#define GPUTAINT_PASSES_ERASE_ERASE_H

#include "passes/target/Target.h"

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

/// Makes a block zero its shared memory as it ends, less what tracking shows to
/// hold no secret. \p M has been through prepareModule().
void eraseSharedMemory(llvm::Module &M, const Target &T, EraseOptions Options);

/// Makes each function zero its allocas before it returns, and leaves room at
/// each exit for the wipe of registers and stack. Unlike the step above, this
/// one also covers the path that a kernel takes while there is no secret.
void eraseThreadMemory(llvm::Module &M, const Target &T, EraseOptions Options);

} // namespace gputaint

#endif
