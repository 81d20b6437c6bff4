//===- Diagnostics.h - Remarks and warnings of the pass ---------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SUPPORT_DIAGNOSTICS_H
#define GPUTAINT_PASSES_SUPPORT_DIAGNOSTICS_H

#include "llvm/IR/Function.h"

namespace gputaint {

/// Returns the name that \p F has in the source, even if it is a clone.
std::string displayName(const llvm::Function &F);

/// Emits a remark about \p F, which `-Rpass=gputaint` shows.
void remark(const llvm::Function &F, const llvm::Twine &Message);
/// Emits a remark about something that the pass could not do at \p I, which
/// `-Rpass-missed=gputaint` shows.
void remarkMissed(const llvm::Instruction &I, const llvm::Twine &Message);
/// Emits an error, or a warning, at the source line of \p I.
void diagnose(const llvm::Instruction &I, bool IsError,
              const llvm::Twine &Message);

} // namespace gputaint

#endif
