//===- Context.h - What all functions' shadow accesses share ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_CONTEXT_H
#define GPUTAINT_PASSES_MAP_CONTEXT_H

#include "passes/analysis/Footprint.h"
#include "passes/filter/Filter.h"
#include "passes/map/ModuleTables.h"

namespace gputaint {

struct MapContext {
  const Target &T;
  Filter &Kept;
  ModuleTables &Tables;
  abi::Layout Map;
  /// Whether taint is packed into words, and accesses are grouped and skipped.
  bool Pack;
  /// The abi::AccessFlags that hold for each access of the module whose pointer
  /// may lead anywhere.
  uint32_t ModuleFlags;

  std::map<const llvm::Function *, Footprint> Footprints{};
  /// The kernels whose shared arrays erasure may skip if their shadows show no
  /// secret. It is empty in a mode that does not erase.
  llvm::SmallPtrSet<const llvm::Function *, 16> Trusted{};
};

} // namespace gputaint

#endif
