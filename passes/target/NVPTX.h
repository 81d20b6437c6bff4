//===- NVPTX.h - The target for NVIDIA GPUs ---------------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_NVPTX_H
#define GPUTAINT_PASSES_TARGET_NVPTX_H

#include "passes/target/Target.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createNVPTXTarget(const llvm::Module &M);

/// The effect of a call to inline PTX.
Effect effectOfPtx(const llvm::CallBase &Call);

/// See Target::exposeExit().
void exposePtxExit(llvm::CallInst &Call);

} // namespace gputaint

#endif
