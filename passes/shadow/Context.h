//===- Context.h - What the tracking of all functions shares ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SHADOW_CONTEXT_H
#define GPUTAINT_PASSES_SHADOW_CONTEXT_H

#include "passes/map/Context.h"
#include "passes/shadow/Signature.h"

namespace gputaint {

struct TrackContext : MapContext {
  /// The signature of each tracked function that is not a kernel. The key is
  /// the original function, and not its clone.
  std::map<const llvm::Function *, Signature> Signatures{};
  /// The calls that have been replaced by calls to clones. They are deleted
  /// only at the end, because the analyses know values by their address, and a
  /// new value could be given the same one.
  llvm::SmallVector<llvm::Instruction *> Replaced{};
};

} // namespace gputaint

#endif
