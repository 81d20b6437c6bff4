//===- KernelSummaries.cpp - What each kernel may read and write ----------===//

#include "passes/map/KernelSummaries.h"

/// The host takes a kernel without a summary to read and write anything.
std::string gputaint::summarizeKernels(llvm::Module &, const Target &, Filter &,
                                       ModuleTables &) {
  return "";
}
