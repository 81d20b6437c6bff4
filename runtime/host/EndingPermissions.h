//===- EndingPermissions.h - Permissions that end in a stream ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ENDINGPERMISSIONS_H
#define GPUTAINT_RUNTIME_HOST_ENDINGPERMISSIONS_H

#include "runtime/host/Parts.h"
#include "runtime/host/PendingWork.h"
#include "runtime/host/Session.h"

namespace gputaint {

/// Ends the permissions of a part when it goes back to its pool, by restoring
/// the guards that its bytes had when it was taken.
///
/// A return happens in a stream. Work that was submitted before it must still
/// meet the part's own guards, and later work must meet the pool's. So the
/// host's guards change at once, and the service kernel changes the device's
/// guards in the stream of the return.
///
/// The device has one guard for each guard block of 256 bytes, which
/// neighbouring parts may share. If two streams changed one block, the one that
/// ran first could end the other's permissions too early. Such a block is
/// therefore left to the host, which writes it once both returns have happened.
/// For a return in a graph, the host also writes the blocks at the part's ends,
/// since each replay would otherwise overwrite a neighbour's newer guards.
class EndingPermissions {
public:
  /// Whether the guards of \p P have changed since it was taken.
  static bool hasAny(Session &S, const Part &P);
  /// Ends the permissions of \p P at once. No pending work may depend on them.
  static void endNow(Session &S, const Part &P);

  /// Ends the permissions of \p P in the stream \p In. Returns false if the
  /// device has failed. Whatever the result, call finish() once the stream has
  /// reached this point, or is known never to reach it.
  bool begin(Session &S, const Part &P, Stream In, bool IsCaptured);
  /// Writes the blocks that begin() left to the host, unless another return is
  /// still waiting to change them. With \p IsCaptured, call this after each
  /// replay.
  void finish(Session &S, const Allocation &P, bool IsCaptured);

private:
  /// Counts the returns that have begun and not finished in one block.
  struct Claim {
    bool operator==(const Claim &) const = default;

    unsigned Count = 0;
    /// The stream of those returns, or std::nullopt if they are in several.
    std::optional<StreamKey> In;
  };

  RangeMap<Claim> Claims;
};

} // namespace gputaint

#endif
