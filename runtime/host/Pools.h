//===- Pools.h - Takes parts from the program's pools, and back -*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_POOLS_H
#define GPUTAINT_RUNTIME_HOST_POOLS_H

#include "runtime/host/Parts.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Does the work of gputaint_pool_take() and gputaint_pool_return(), and finds
/// the part that a finding is about. StreamFrees erases a part that comes back.
class PoolTable {
public:
  /// These two return what the functions of gputaint.h do.
  int take(Session &S, const void *Pointer, uint64_t Size, const char *Name);
  int giveBack(Session &S, const void *Pointer, Stream In);
  /// Ends the parts of an allocation that is going away.
  void forget(Session &S, const Allocation &Pool);
  /// Keeps a label that has been retired from coming back with a pool's own
  /// permissions.
  void withdraw(Session &S, abi::LabelSet Label) const;

  const Parts &parts() const { return All; }
  /// Returns \p At as a place in the part that now holds \p Size bytes there.
  /// If there is no such part, it returns \p At as it is.
  Location narrow(const Location &At, uint64_t Size) const;
  /// Likewise for a byte that has been reported by work with one of \p Times.
  /// The part may have ended since.
  Location narrowLeak(Session &S, const Location &At,
                      const std::set<uint64_t> &Times) const;

private:
  int makeRoom(Session &S, ByteRange Range);

  Parts All;
};

} // namespace gputaint

#endif
