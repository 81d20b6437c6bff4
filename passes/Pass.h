//===- Pass.h - The gputaint pass and its options ---------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PASS_H
#define GPUTAINT_PASSES_PASS_H

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Runs before any optimisation, to keep what the main pass must still see.
struct EarlyPass : llvm::PassInfoMixin<EarlyPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Whether the options ask for tracking.
bool isTracking();

/// Runs on host and device modules alike, once: a second run does nothing.
struct GPUTaintPass : llvm::PassInfoMixin<GPUTaintPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }
};

/// With `-gputaint-emulate`, writes device IR for the emulator in place of
/// machine code, and returns true.
bool emitForEmulator(llvm::Module &M, llvm::raw_ostream &OS);

} // namespace gputaint

#endif
