//===- Erase.h - Emits the code that erases ---------------------*- C++ -*-===//
//
// Each kind of memory has a step, and a file, of its own. All take a module
// that has been through prepareModule().
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ERASE_ERASE_H
#define GPUTAINT_PASSES_ERASE_ERASE_H

#include "passes/target/Target.h"

namespace gputaint {

/// How the patch step wipes registers; see `--gputaint-wipe`.
enum class WipeMethod : uint8_t { Auto, Patch, Ptx };

struct EraseOptions {
  /// Leave signs in the machine code: for the verifier, and if the target has a
  /// patch step, room for its wipe of stack and registers.
  bool Markers = false;
  /// What cannot be erased is an error, not a warning.
  bool Strict = false;
  /// There is no tracking, and so no shadow to read before a wipe.
  bool Alone = false;
  bool ForEmulator = false;
  WipeMethod Method = WipeMethod::Auto;
};

/// eraseSharedMemory() puts this on a kernel that cannot be erased in full.
constexpr llvm::StringLiteral IncompleteAttribute = "gputaint-incomplete";
/// It puts this on a kernel whose static shared memory it has made larger. The
/// value is at least the number of bytes that it added.
constexpr llvm::StringLiteral PaddingAttribute = "gputaint-padding";

/// Makes a block zero its shared memory as it ends, less what tracking shows to
/// hold no secret. It also diagnoses what cannot be erased.
void eraseSharedMemory(llvm::Module &M, const Target &T, EraseOptions Options);

/// Gives a module that is not tracked what the runtime needs to erase its
/// variables and its blocks of the device heap.
void eraseGlobalMemory(llvm::Module &M, const Target &T);

/// Leaves room at each exit for the wipe of registers and stack. Where that
/// will not cover a function's allocas, it makes the function zero them. Unlike
/// the steps above, this one also covers the path that a kernel takes while
/// there is no secret.
void eraseThreadMemory(llvm::Module &M, const Target &T, EraseOptions Options);

} // namespace gputaint

#endif
