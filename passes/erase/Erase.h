//===- Erase.h - Emits the code that erases ---------------------*- C++ -*-===//
//
// A GPU does not clear its memory or its registers between kernels, so a later
// kernel could read what this one has left. Erasure zeroes all of it. Each kind
// of memory has a step, and a file, of its own:
//
//   memory            zeroed by                        step
//   ---------------   ------------------------------   -------------------
//   shared memory     each block, as it ends           eraseSharedMemory()
//   variables         the host runtime, which this     eraseGlobalMemory()
//                     step gives a list of them
//   the device heap   `free`                           eraseGlobalMemory()
//   registers, stack  each thread, as it exits         eraseThreadMemory()
//
// Registers and stack exist only after code generation, so the last step mostly
// leaves room for their wipe. Gaps.h finds what keeps a kernel from being
// erased in full. All the steps take a module that has been through
// prepareModule(). docs/design/erasure.md describes the whole mechanism.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ERASE_ERASE_H
#define GPUTAINT_PASSES_ERASE_ERASE_H

#include "passes/target/Target.h"

namespace gputaint {

/// Says how registers are wiped on NVIDIA; see `--gputaint-wipe`. Patch
/// overwrites sleds in the machine code, and Ptx adds the wipe to the PTX. With
/// Auto the target chooses.
enum class WipeMethod : uint8_t { Auto, Patch, Ptx };

struct EraseOptions {
  /// Whether to leave markers in the machine code. The verifier looks for them.
  /// On a target with a patch step they include the sleds, which make room for
  /// the wipe of stack and registers.
  bool Markers = false;
  /// Whether a kernel that cannot be erased in full is an error, instead of a
  /// warning.
  bool Strict = false;
  /// Whether the module is only erased, so that there is no shadow to say which
  /// wipes can be skipped.
  bool WithoutTracking = false;
  bool ForEmulator = false;
  WipeMethod Method = WipeMethod::Auto;
};

/// eraseSharedMemory() puts this on a kernel that cannot be erased in full.
constexpr llvm::StringLiteral IncompleteAttribute = "gputaint-incomplete";
/// eraseSharedMemory() puts this on a kernel whose static shared memory it has
/// made larger. The value is at least the number of bytes that it added.
constexpr llvm::StringLiteral PaddingAttribute = "gputaint-padding";

/// Makes each block zero its shared memory as it ends, except for the arrays
/// that tracking shows to hold no secret. This also diagnoses the kernels that
/// cannot be erased in full.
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
