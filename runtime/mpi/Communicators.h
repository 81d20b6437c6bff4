//===- Communicators.h - What is known of each communicator -----*- C++ -*-===//
//
// Notes name a communicator by a number. Its ranks agree on that number without
// talking, since it is a hash of what they all know: the parent's number, the
// members, and how many such communicators they have made before.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_COMMUNICATORS_H
#define GPUTAINT_RUNTIME_MPI_COMMUNICATORS_H

#include "runtime/mpi/Channel.h"

#include <list>
#include <memory>
#include <vector>

namespace gputaint::mpi {

class Receive;

struct Communicator {
  /// Never returns null. A handle that the library has not seen being made
  /// gives a communicator that is not followed.
  static std::shared_ptr<Communicator> of(MPI_Comm Handle);
  /// Starts to follow MPI_COMM_WORLD and MPI_COMM_SELF.
  static void followPredefined();

  int peerCount() const { return int(Peers.size()); }
  bool isPeer(int Peer) const { return Peer >= 0 && Peer < peerCount(); }
  /// Returns whether taint moves on this communicator. If it does not, and this
  /// rank has a secret, \p Function is reported.
  bool checkFollowed(const char *Function) const;
  Envelope envelope(int Peer, int64_t Tag) const {
    return {Number, Tag, Peers[Peer]};
  }

  bool IsFollowed = false, IsInter = false;
  uint64_t Number = 0;
  /// This process's rank, and the size of its own group.
  int Rank = 0, Size = 0;
  /// For each rank that a call can name, its rank in MPI_COMM_WORLD.
  std::vector<int> Peers;

  /// \name These need the library's Lock
  /// @{
  int64_t CollectiveCalls = 0;
  /// The receives that have no ticket yet, in the order of their posting.
  std::list<Receive *> Unclaimed;
  /// @}
};

} // namespace gputaint::mpi

#endif
