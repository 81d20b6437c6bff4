//===- Erasure.h - Zeroes global memory as it goes away ---------*- C++ -*-===//
//
// Global memory goes away at a free, when its module is unloaded, at a device
// reset, and at exit. In a mode that erases, the runtime zeroes it then. In
// mode `track`, it reports any secret that is left as a `residue` finding.
//
// If the taint is known, an allocation that holds no secret is left alone. Any
// other is zeroed whole. Zeroing only the secret bytes would show the next
// owner where they were, and a secret may have chosen that position.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_ERASURE_H
#define GPUTAINT_RUNTIME_HOST_ERASURE_H

#include "runtime/host/DeviceMap.h"
#include "runtime/host/Modules.h"
#include "runtime/host/Report.h"

namespace gputaint {

class Erasure {
public:
  /// Erases \p A as it goes away, or reports its secrets if the mode does not
  /// erase, and records it for the report. No work may still be using it. Pass
  /// false for \p DeviceWorks if the wait for that work failed. Returns true if
  /// \p A is known to have no taint on the map.
  static bool eraseOrReport(Session &S, const std::shared_ptr<Allocation> &A,
                            bool DeviceWorks, StackDepot::Id FreedAt);
  /// Adds an allocation that has gone to the report.
  static void record(Session &S, const Allocation &A, AllocationRecord Record);
  static bool zero(Session &S, const Location &At, uint64_t Size);
  /// Reports memory that may hold secrets and could not be zeroed.
  static void reportFailure(Session &S, const std::string &Reason);
  /// Says that exported memory is not erased, because another process may be
  /// using it. That is a finding with \p HoldsSecrets, and otherwise one
  /// warning.
  void leaveExported(Session &S, bool HoldsSecrets);

  /// \name HeapErasure.cpp
  /// @{
  /// Prepares the device heap of the session's context for a launch of a kernel
  /// from \p M.
  void prepareHeap(Session &S, Module &M);
  /// Returns an allocation that stands for one of DeviceMap::heapRanges().
  static std::shared_ptr<Allocation> allocationForHeap(Session &S,
                                                       ByteRange Range);
  bool usesHeap() const { return UsesHeap; }
  /// Reports a failure of erasure if a kernel of this module had no room to
  /// note one of its heap blocks.
  static void checkHeapUsers(Session &S, const ModuleInstance &I, int Context);
  /// Erases or reports the heap blocks that are still allocated when a context
  /// goes away. With \p WithMap, that includes the blocks on the taint map.
  void eraseOrReportHeap(Session &S, int Context, bool WithMap,
                         bool DeviceWorks);
  /// @}

private:
  /// For each context, the table in which code that only erases notes its heap
  /// blocks. A context has none if that code shares the map's table.
  std::map<int, HeapRecords> OwnHeapRecords;
  bool UsesHeap = false, HasWarnedOfExport = false;
};

} // namespace gputaint

#endif
