//===- Pipeline.h - The steps of the method, as passes ----------*- C++ -*-===//
//
// The plugin is a sequence of steps. One runs before LLVM's optimisations, and
// the others after them, so that they instrument the code that will really run:
//
//   gputaint-annotate       keep what the optimiser would lose    prepare/
//      (LLVM's optimisations)
//   gputaint-register       tell the host runtime what was built
//   gputaint-prepare        normalise the IR                      prepare/
//   gputaint-track          filter, and add the shadow code       shadow/
//   gputaint-erase-shared   wipe shared memory                    erase/
//   gputaint-erase-global   list the variables; wipe the heap     erase/
//   gputaint-join-paths     put the untracked copies back         prepare/
//   gputaint-erase-threads  prepare the wipe of registers         erase/
//   gputaint-link           link and inline the device runtime    link/
//
// Each step is a pass that `opt -passes=NAME` runs alone, and all that one
// tells the next is in the IR. Pipeline.cpp says on which modules each runs.
// The pass `gputaint` runs them all.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PIPELINE_H
#define GPUTAINT_PASSES_PIPELINE_H

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Adds the step that runs before LLVM's optimisations.
void addEarlyStep(llvm::ModulePassManager &Passes);

/// Adds the steps that run after LLVM's optimisations. They do nothing to a
/// module that has already been through them.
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
