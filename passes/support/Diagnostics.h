//===- Diagnostics.h - Remarks and warnings of the pass ---------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SUPPORT_DIAGNOSTICS_H
#define GPUTAINT_PASSES_SUPPORT_DIAGNOSTICS_H

#include "llvm/IR/Function.h"

namespace gputaint {

/// The name in the source, also for a clone.
std::string displayName(const llvm::Function &F);

/// For `-Rpass=gputaint`.
void remark(const llvm::Function &F, const llvm::Twine &Message);
/// For `-Rpass-missed=gputaint`.
void remarkMissed(const llvm::Instruction &I, const llvm::Twine &Message);
void diagnose(const llvm::Instruction &I, bool IsError,
              const llvm::Twine &Message);

} // namespace gputaint

#endif
