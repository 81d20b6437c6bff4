//===- Retarget.h - Rewrites one kernel's device IR for the CPU -*- C++ -*-===//
//
// These steps turn IR for a GPU into IR that does the same on a CPU. Their
// input is a module with one kernel and its callees, in which variables and
// function pointers have already become addresses. Compiler.cpp runs them in
// this order:
//
//   limitRecursion, lowerDeviceCalls, addSchedulingPoints   on the module
//   lowerArithmetic, amdgpu::lowerLayout, lowerMemory       on each function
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

/// Replaces inline assembly, the target's intrinsics and calls to the device
/// library by portable IR and calls to builtins.
llvm::Error lowerDeviceCalls(llvm::Module &M, unsigned WarpSize);

/// Makes the operations on which x86 differs from a GPU behave as on a GPU.
void lowerArithmetic(llvm::Function &F);

/// Adds the points at which other threads get to run.
void addSchedulingPoints(llvm::Module &M, Schedule Policy);

/// Moves allocas to local memory, and turns device addresses into host ones.
llvm::Error lowerMemory(llvm::Function &F);

} // namespace gputaint::emu

#endif
