//===- ContextTable.h - The program's contexts, and waits -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_CONTEXTTABLE_H
#define GPUTAINT_RUNTIME_HOST_CONTEXTTABLE_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Knows which contexts the program has used, and which of them are members,
/// which means that they share the taint map. It creates the map when the first
/// member is used, and drops it when the last one goes.
///
/// The other parts wait for the device through this class. Each wait drops the
/// lock, and afterwards reads what the device has reported.
class ContextTable {
public:
  /// Records the context of a session that has just taken the lock, and
  /// prepares the map if that context is a new member.
  void enter(Session &S, VendorApi::Role Role);
  const std::set<int> &opened() const { return Opened; }
  bool isMember(int Context) const { return Members.contains(Context); }
  const std::set<int> &members() const { return Members; }
  /// Forgets a context that is being destroyed or reset. Its memory must have
  /// been erased or reported already.
  void close(Session &S, int Context);

  /// Makes the map unless there is one, and links the modules of new members to
  /// it. Returns whether there is a map.
  bool prepareMap(Session &S);
  /// Records that the process has a secret, so that kernels track taint from
  /// now on. Returns false if the device has failed.
  static bool announceSecrets(Session &S);

  /// Queues \p Work for the service kernel in the program's stream \p In. This
  /// drops the lock, and returns false if the launch failed.
  bool serve(Session &S, const abi::Request &Work, Stream In) const;
  /// Runs \p Work, which acts on the taint of \p A, in the runtime's own
  /// stream, and waits for it. This keeps the lock.
  bool serveNow(Session &S, const abi::Request &Work,
                const Allocation &A) const;

  /// \name Waits
  /// The first two return false if the device has failed.
  /// @{
  static bool waitForStream(Session &S, Stream Which);
  bool waitForAll(Session &S);
  /// Waits for one context. VendorApi::synchronizeContext() explains \p AsFree.
  VendorApi::WaitResult waitForContext(Session &S, int Context,
                                       bool AsFree = false);
  /// @}

  /// A point in time, taken just before a wait. The work that had been
  /// submitted by then has finished when the wait returns.
  struct Moment {
    uint64_t Clock, Launches;
  };
  static Moment now(Session &S);
  /// Call this after a successful wait that began at \p Start, for the stream
  /// \p Which or else for all of \p Context. It collects the device's findings,
  /// and forgets the pending work that has now finished.
  void onWaitFinished(Session &S, Moment Start, int Context,
                      std::optional<Stream> Which);
  /// Reads the events and receipts that the device has made so far.
  static void collect(Session &S);

private:
  void dropMap(Session &S);

  std::set<int> Opened, Members;
  /// The members whose modules have been linked to the present map.
  std::set<int> Linked;
};

} // namespace gputaint

#endif
