//===- Retarget.h - Rewrites one kernel's device IR for the CPU -*- C++ -*-===//
//
// The steps run in the order below, on a module that holds one kernel and what
// it calls, with variables and function pointers already turned into addresses.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_JIT_RETARGET_H
#define GPUTAINT_EMULATOR_JIT_RETARGET_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace gputaint::emu {

/// Charges each recursive call to the program's stack limit.
void limitRecursion(llvm::Module &M);

/// Replaces inline assembly, the target's intrinsics and the device library's
/// functions.
llvm::Error lowerDeviceCalls(llvm::Module &M, unsigned WarpSize);

/// Gives the operations on which x86 differs from a GPU the GPU's behaviour.
void lowerArithmetic(llvm::Function &F);

/// Adds the points at which other threads get to run.
void addSchedulingPoints(llvm::Module &M, bool Random);

/// Moves allocas to local memory, and turns device addresses into native ones.
llvm::Error lowerMemory(llvm::Function &F);

} // namespace gputaint::emu

#endif
