//===- EndingPermissions.h - Permissions that end in a stream ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ENDINGPERMISSIONS_H
#define GPUTAINT_RUNTIME_HOST_ENDINGPERMISSIONS_H

#include "runtime/host/Parts.h"
#include "runtime/host/PendingWork.h"
#include "runtime/host/Session.h"

namespace gputaint {

/// A part that goes back to its pool gets the guards that it had when it was
/// taken. Work that was submitted earlier must still meet the part's own, and
/// later work must not. So the host's guards change at once, and the runtime's
/// kernel changes the device's in the stream of the return.
///
/// The device has one guard for each block, which neighbours may share. If two
/// streams changed one block, the one that ran first could end the other's
/// permissions too early. So such a block is left to the host, which writes it
/// once both returns have happened. It does the same for a block that a graph
/// would otherwise overwrite for a neighbour, at each replay.
class EndingPermissions {
public:
  /// Whether \p P has got permissions of its own since it was taken.
  static bool hasAny(Session &S, const Part &P);
  /// Ends them at once. No work that they are meant for may be pending.
  static void endNow(Session &S, const Part &P);

  /// Ends them in a stream. Returns false if the device has failed. In either
  /// case, call finish() once the stream has got that far, or never will.
  bool begin(Session &S, const Part &P, Stream In, bool IsCaptured);
  /// With \p IsCaptured, call this for each replay.
  void finish(Session &S, const Allocation &P, bool IsCaptured);

private:
  /// The returns that are yet to change a block.
  struct Claim {
    bool operator==(const Claim &) const = default;

    unsigned Count = 0;
    /// Their stream, if they all have the same.
    std::optional<StreamKey> In;
  };

  RangeMap<Claim> Claims;
};

} // namespace gputaint

#endif
