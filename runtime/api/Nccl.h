//===- Nccl.h - Taint follows NCCL's and RCCL's calls -----------*- C++ -*-===//
//
// Every call that moves data is described in one way, as the pieces that this
// rank sends to each peer and receives from each (Nccl.cpp). When NCCL launches
// the call, which in a group is at the group's end, its taint is followed by
// one of two methods:
//
//  - If all ranks have opted in, they exchange the real taint of those pieces
//    (NcclExchange.cpp), outside NCCL (NcclMailboxes.h).
//  - Otherwise this rank takes the others' data to be as secret as its own, and
//    reports that as untracked (NcclSummary.cpp). It then never waits.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_NCCL_H
#define GPUTAINT_RUNTIME_API_NCCL_H

#include "runtime/api/Contexts.h"
#include "runtime/api/NcclMailboxes.h"
#include "runtime/host/Stacks.h"

#include <memory>

namespace gputaint::nccl {

/// The values of ncclResult_t for a call that NCCL has accepted. The second is
/// from a communicator that does not block.
constexpr int Succeeded = 0, InProgress = 7;

/// What a rank that has opted in knows of an ncclComm_t.
struct Communicator {
  std::shared_ptr<Mailboxes> Mail;
  /// For each rank of the communicator, the rank by which the mailboxes know
  /// that peer.
  std::vector<int> Members;
  /// A number that tells this communicator's letters from those of others that
  /// share its mailboxes.
  uint64_t Tag = 0;
  /// The number of ncclCommSplit calls that were made on this communicator.
  uint64_t Splits = 0;
};

/// The bytes that one call sends to one peer, or receives from it.
struct Piece {
  int Peer;
  const char *Start;
  size_t Size;
};

/// One call that moves data.
struct Operation {
  enum KindTy : uint8_t {
    /// All ranks make such calls in the same order.
    Collective,
    /// A collective in which every received piece goes into the same elements.
    Reduction,
    /// ncclSend or ncclRecv, which are matched in order for each pair of ranks.
    PointToPoint,
    /// A collective that NCCL makes from sends and receives, and so matches as
    /// it does those.
    Composite
  };

  const char *Function;
  KindTy Kind;
  /// The ncclComm_t.
  void *Handle;
  api::VendorStream In;
  StackDepot::Id Where = StackDepot::None;
  int Rank = 0, Ranks = 0;
  /// The context that the stream is in, or -1 for the calling thread's.
  int Context = -1;
  size_t ElementSize = 0;
  /// The pieces that the call sends and receives. Empty ones are left out.
  std::vector<Piece> Sends{}, Receives{};
  /// The call's communicator. The pointer is null if this rank has not opted
  /// in, or did not see the communicator being made.
  std::shared_ptr<Communicator> Among{};
};

/// Follows \p Op without the other ranks' help.
void summarize(const Operation &Op);

/// Follows the operations that NCCL launches together.
class Exchange {
public:
  /// Reads the taint of all that is sent. Call this before the launch.
  explicit Exchange(std::vector<Operation> Operations);
  /// Call this after a launch that has succeeded. It waits for the other ranks,
  /// and writes the taint of all that is received.
  void finish();

private:
  struct Step {
    /// Whether its taint is exchanged, and its mailboxes still work.
    bool isLive() const {
      return IsExchanged && Op.Among->Mail->problem().empty();
    }

    Operation Op;
    /// Whether the real taint is exchanged. If not, Op is summarised.
    bool IsExchanged = false;
    /// The message for each piece that is sent, and for each that is received.
    std::vector<std::string> Sent{}, Received{};
  };

  void waitForStreams() const;
  static void readTaint(Step &Each);
  static void takeLetters(Step &Each);
  static void writeTaint(const Step &Each);

  std::vector<Step> Steps;
  /// Whether the streams' earlier work was over before the launch.
  bool HasWaited;
};

/// \name The communicators of a rank that has opted in
/// @{
/// Makes the mailboxes of a communicator. Call this before NCCL initialises it.
std::shared_ptr<Communicator> openCommunicator(std::string_view UniqueId,
                                               int Rank, int Ranks);
/// Says what a handle stands for. Pass null when it is destroyed.
void setCommunicator(void *Handle, std::shared_ptr<Communicator> Known);
std::shared_ptr<Communicator> findCommunicator(void *Handle);

/// A call of ncclCommSplit. The ranks tell one another their colours and keys,
/// from which each works out the new communicator's members as NCCL does.
struct Split {
  /// Call these once NCCL has made the split: the first for every split of the
  /// group, and then the second.
  void announce() const;
  void finish() const;

  std::shared_ptr<Communicator> Parent;
  int Colour, Key;
  void **Child;
};
/// @}

} // namespace gputaint::nccl

#endif
