//===- Context.h - What the tracking of all functions shares ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SHADOW_CONTEXT_H
#define GPUTAINT_PASSES_SHADOW_CONTEXT_H

#include "passes/analysis/Footprint.h"
#include "passes/analysis/SharedTaint.h"
#include "passes/link/DeviceLibrary.h"
#include "passes/map/ModuleTables.h"
#include "passes/shadow/Signature.h"

namespace gputaint {

struct TrackContext {
  const Target &T;
  Filter &Keep;
  DeviceLibrary &Library;
  ModuleTables &Tables;
  bool Pack;

  /// Both are keyed by the original function.
  std::map<const llvm::Function *, Signature> Signatures{};
  std::map<const llvm::Function *, Footprint> Footprints{};
  SharedTaint Shared{};
  /// Deleted last, since the analyses know values by their address.
  llvm::SmallVector<llvm::Instruction *> Replaced{};
};

} // namespace gputaint

#endif
