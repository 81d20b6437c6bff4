//===- Track.h - Adds taint tracking to a device module ---------*- C++ -*-===//
//
// This is the step `gputaint-track`. The filter first decides which values can
// carry a secret to a sink. Each function then gets a register shadow for those
// values, and beside each of its memory accesses an access to that memory's
// shadow:
//
//   trackModule()
//     Filter              which values get a shadow            filter/
//     Signature           how taint crosses calls              Signature.h
//     FunctionTracker     visits each instruction
//       Roots             the taint of values in registers     Shadow.h
//       LoadBatch         reads several shadows together       LoadBatch.h
//       ShadowMemory      the taint of memory                  map/
//
// Accesses to shadows are emitted as calls to the device runtime, which the
// link step inlines. docs/design/register-shadow.md has a worked example.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_TRACK_H
#define GPUTAINT_PASSES_SHADOW_TRACK_H

#include "common/abi/TaintMap.h"
#include "passes/filter/Filter.h"

namespace gputaint {

/// Says whether the cold path of a store to global memory, which updates the
/// taint map, is inlined at each store. With Auto it is, unless the module has
/// very many such stores.
enum class Inlining : uint8_t { Auto, All, None };

struct TrackOptions {
  FilterOptions Filtering;
  abi::Layout Map = abi::OneBit;
  /// See MapContext::Pack.
  bool Pack = true;
  Inlining ColdPaths = Inlining::Auto;
  /// Whether the erasure step follows, and so needs to be told where the
  /// shadows of shared arrays are.
  bool Erases = false;
};

/// Adds taint tracking to \p M, which must have been through
/// prepareForTracking().
void trackModule(llvm::Module &M, const Target &T, TrackOptions Options);

} // namespace gputaint

#endif
