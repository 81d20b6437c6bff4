//===- Erasure.h - Zeroes global memory as it goes away ---------*- C++ -*-===//
//
// Memory goes away at a free, when its module is unloaded, at a device reset,
// and at exit. If the taint is known, what holds no secret is left alone.
// Anything else is zeroed whole: zeros in place of the secret bytes only would
// show the next owner where they were, and a secret may have chosen that place.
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
  /// Records what \p A holds as it goes away, and erases that or reports it.
  /// No work may still be using it. Returns whether no bit of its taint is set.
  static bool eraseOrReport(Session &S, const std::shared_ptr<Allocation> &A,
                            bool DeviceWorks, StackDepot::Id FreedAt);
  /// Adds an allocation that has gone to the report.
  static void record(Session &S, const Allocation &A, AllocationRecord Record);
  static bool zero(Session &S, const Location &At, uint64_t Size);
  /// Says that memory which may hold secrets could not be zeroed.
  static void reportFailure(Session &S, const std::string &Reason);
  /// Says that memory is left as it is because another process may be using it.
  void leaveExported(Session &S, bool HoldsSecrets);

  /// \name HeapErasure.cpp
  /// @{
  /// Gets the heap ready for a kernel of \p M, in the session's context.
  void prepareHeap(Session &S, Module &M);
  /// Returns an allocation that stands for one of DeviceMap::heapRanges().
  static std::shared_ptr<Allocation> allocationForHeap(Session &S,
                                                       ByteRange Range);
  bool usesHeap() const { return UsesHeap; }
  /// Reports it if a module's kernels have found no room to note a block.
  static void checkHeapUsers(Session &S, const ModuleInstance &I, int Context);
  /// Settles the blocks that are still allocated when a context goes away.
  /// With \p WithMap, those that are on the map go with it.
  void eraseOrReportHeap(Session &S, int Context, bool WithMap,
                         bool DeviceWorks);
  /// @}

private:
  /// By context, where kernels that are not tracked note their blocks of the
  /// heap, unless they share the records of the map.
  std::map<int, HeapRecords> OwnHeapRecords;
  bool UsesHeap = false, HasWarnedOfExport = false;
};

} // namespace gputaint

#endif
