//===- ContextTable.h - The program's contexts, and waits for them -*- C++
//-*-===//

#ifndef GPUTAINT_RUNTIME_HOST_CONTEXTTABLE_H
#define GPUTAINT_RUNTIME_HOST_CONTEXTTABLE_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Knows which contexts the program has used, and which of them are members,
/// that is, share the taint map. Every wait of the runtime's goes through here,
/// drops the lock, and is followed by a look at what the device has reported.
class ContextTable {
public:
  /// Notes the context of a session that has just taken the lock.
  void enter(Session &S, VendorApi::Role Role);
  const std::set<int> &opened() const { return Opened; }
  bool isMember(int Context) const { return Members.contains(Context); }
  const std::set<int> &members() const { return Members; }
  /// Forgets a context that is being destroyed or reset, and whose memory has
  /// been settled.
  void close(Session &S, int Context);

  /// Makes the map unless there is one, and links the modules of new members to
  /// it. Returns whether there is a map.
  bool prepareMap(Session &S);
  /// Makes kernels track taint from now on.
  static bool announceSecrets(Session &S);

  /// Has the runtime's kernel do \p Work in a stream of the session's context.
  bool serve(Session &S, const abi::Request &Work, Stream In) const;
  /// Has it do \p Work on the taint of \p A at once. It keeps the lock.
  bool serveNow(Session &S, const abi::Request &Work,
                const Allocation &A) const;

  /// \name Waits
  /// These return false if the device has failed.
  /// @{
  static bool waitForStream(Session &S, Stream Which);
  bool waitForAll(Session &S);
  /// See VendorApi::synchronizeContext().
  VendorApi::WaitResult waitForContext(Session &S, int Context,
                                       bool AsFree = false);
  /// @}

  /// The moment before a wait. All work submitted by then is over afterwards.
  struct Moment {
    uint64_t Clock, Launches;
  };
  static Moment now(Session &S);
  /// Takes in the end of a wait that began at \p Start: for one stream of
  /// \p Context, or else for all of it.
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
