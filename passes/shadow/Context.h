//===- Context.h - What the tracking of all functions shares ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SHADOW_CONTEXT_H
#define GPUTAINT_PASSES_SHADOW_CONTEXT_H

#include "passes/map/Context.h"
#include "passes/shadow/Signature.h"

namespace gputaint {

struct TrackContext : MapContext {
  /// This is keyed by the original function.
  std::map<const llvm::Function *, Signature> Signatures{};
  /// These are deleted last, since the analyses know values by their address.
  llvm::SmallVector<llvm::Instruction *> Replaced{};
};

} // namespace gputaint

#endif
