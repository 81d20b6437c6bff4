//===- Pools.h - Takes parts from the program's pools, and back -*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_POOLS_H
#define GPUTAINT_RUNTIME_HOST_POOLS_H

#include "runtime/host/Parts.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Implements gputaint_pool_take() and gputaint_pool_return(), and finds the
/// part that a finding is about. Parts.h says what a part is, and StreamFrees
/// erases one that comes back.
class PoolTable {
public:
  /// take() and giveBack() return one of the codes of gputaint.h.
  int take(Session &S, const void *Pointer, uint64_t Size, const char *Name);
  int giveBack(Session &S, const void *Pointer, Stream In);
  /// Ends the parts of an allocation that is going away.
  void forget(Session &S, const Allocation &Pool);
  /// Removes a retired label from the guards that parts have saved, so that a
  /// return does not allow it again.
  void withdraw(Session &S, abi::LabelSet Label) const;

  const Parts &parts() const { return All; }
  /// Returns \p At as a place in the part that now holds \p Size bytes there.
  /// If there is no such part, it returns \p At as it is.
  Location narrow(const Location &At, uint64_t Size) const;
  /// Like narrow(), for a byte into which a secret has leaked. \p Times are
  /// those of the suspected launches or copies, on PendingWork's clock. The
  /// part that held the byte then may have ended since.
  Location narrowLeak(Session &S, const Location &At,
                      const std::set<uint64_t> &Times) const;

private:
  int makeRoom(Session &S, ByteRange Range);

  Parts All;
};

} // namespace gputaint

#endif
