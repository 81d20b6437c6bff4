//===- Pipeline.h - The steps of the method, as passes ----------*- C++ -*-===//
//
// One step runs before LLVM's optimisations, and the others after them. Each is
// a pass that `opt -passes=NAME` runs alone, and all that one tells the next is
// in the IR. Pipeline.cpp lists them in order. The pass `gputaint` runs them
// all.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PIPELINE_H
#define GPUTAINT_PASSES_PIPELINE_H

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Adds the step that keeps what the later ones must still see.
void addEarlyStep(llvm::ModulePassManager &Passes);

/// Adds the other steps. They run once: on a module that has been through them,
/// they do nothing.
void addLateSteps(llvm::ModulePassManager &Passes);

/// Adds the pass \p Name. Returns false if it is not one of gputaint's.
bool addPassByName(llvm::StringRef Name, llvm::ModulePassManager &Passes);

/// Calls \p Visit with the name of each step's pass.
void forEachPassName(llvm::function_ref<void(llvm::StringRef)> Visit);

/// With `-gputaint-emulate`, writes device IR for the emulator in place of
/// machine code, and returns true.
bool emitForEmulator(llvm::Module &M, llvm::raw_ostream &OS);

} // namespace gputaint

#endif
