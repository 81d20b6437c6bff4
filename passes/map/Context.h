//===- Context.h - What all functions' shadow accesses share ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_CONTEXT_H
#define GPUTAINT_PASSES_MAP_CONTEXT_H

#include "passes/analysis/Footprint.h"
#include "passes/filter/Filter.h"
#include "passes/map/ModuleTables.h"

namespace gputaint {

struct MapContext {
  const Target &T;
  /// Says which values and arrays are tracked.
  Filter &ValueFilter;
  ModuleTables &Tables;
  abi::Layout Map;
  /// Whether taint is packed into shared words, and shadow accesses are grouped
  /// and skipped. Turning this off changes the code, but not what is tainted.
  bool Pack;
  /// The abi::AccessFlags that hold for each access of the module whose pointer
  /// may lead anywhere.
  uint32_t ModuleFlags;

  std::map<const llvm::Function *, Footprint> Footprints{};
  /// The kernels whose shadows show every secret in their shared arrays, so
  /// that erasure may skip an array whose shadow is clean. The set is empty in
  /// a mode that does not erase.
  llvm::SmallPtrSet<const llvm::Function *, 16> FullyTracked{};
};

} // namespace gputaint

#endif
