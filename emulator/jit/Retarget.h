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

/// How the threads of a block take turns.
enum class Schedule : uint8_t {
  /// The accesses of a warp's lanes keep the order that they have on a GPU.
  Lockstep,
  /// A thread runs until it has to wait, which is the quickest.
  Serial,
  /// A thread may be interrupted at any access, which exposes races.
  Random,
};

/// Charges each recursive call to the program's stack limit.
void limitRecursion(llvm::Module &M);

/// Replaces inline assembly, the target's intrinsics and the device library's
/// functions.
llvm::Error lowerDeviceCalls(llvm::Module &M, unsigned WarpSize);

/// Gives the operations on which x86 differs from a GPU the GPU's behaviour.
void lowerArithmetic(llvm::Function &F);

/// Adds the points at which other threads get to run.
void addSchedulingPoints(llvm::Module &M, Schedule Policy);

/// Moves allocas to local memory, and turns device addresses into native ones.
llvm::Error lowerMemory(llvm::Function &F);

} // namespace gputaint::emu

#endif
