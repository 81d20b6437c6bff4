//===- Track.h - Adds taint tracking to a device module ---------*- C++ -*-===//
//
// The filter decides which values can carry a secret to a sink. Each function
// then gets a register shadow for those values (FunctionTracker.h), and an
// access to the taint map or to an array's shadow beside each of its own
// (map/). All of that is emitted as calls to the device runtime, which the link
// step inlines.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_TRACK_H
#define GPUTAINT_PASSES_SHADOW_TRACK_H

#include "common/abi/TaintMap.h"
#include "passes/filter/Filter.h"

namespace gputaint {

/// Says whether the cold path of a store to global memory is inline. With Auto
/// it is, unless the module has very many such stores.
enum class Inlining : uint8_t { Auto, All, None };

struct TrackOptions {
  FilterOptions Filtering;
  abi::Layout Map = abi::OneBit;
  /// See MapContext::Pack.
  bool Pack = true;
  Inlining ColdPaths = Inlining::Auto;
  /// Whether the erasure step follows, and wants to know where shadows are.
  bool Erases = false;
};

/// \p M has been through prepareForTracking().
void trackModule(llvm::Module &M, const Target &T, TrackOptions Options);

} // namespace gputaint

#endif
