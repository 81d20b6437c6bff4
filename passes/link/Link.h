//===- Link.h - Adds the device runtime to a module -------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_LINK_LINK_H
#define GPUTAINT_PASSES_LINK_LINK_H

#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Links the functions of the embedded device runtime that \p M calls, and
/// inlines them; see Inlining.h.
void linkDeviceRuntime(llvm::Module &M, const Target &T,
                       llvm::FunctionAnalysisManager &Analyses);

} // namespace gputaint

#endif
