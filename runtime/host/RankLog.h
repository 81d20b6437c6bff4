//===- RankLog.h - The secrets that were sent and received ------*- C++ -*-===//
//
// Each process writes only its own part of a route. Its report lists its sends,
// each with a number and the route up to that call. In the receiver, a secret
// starts at a source of its own, which remembers that number. `gputaint report`
// follows these links from one report to the next.
//
// A loop may send a secret millions of times. So sends that have the same call
// stack and the same steps share one entry, and the log's size is bounded.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RANKLOG_H
#define GPUTAINT_RUNTIME_HOST_RANKLOG_H

#include "runtime/host/RankMessage.h"
#include "runtime/host/Routes.h"
#include "runtime/host/Session.h"

#include <deque>

namespace gputaint {

/// The runtime's lock guards all members.
class RankLog {
public:
  struct Send {
    SendId Id;
    /// Where the secret had been when it was first sent in this way.
    Provenance From;
    /// The send's node in the report's diagram.
    NodeId Node;
    /// The route up to the send. It is written only if there will be a report.
    Route Way{};
  };

  static RankLog &get();

  std::optional<uint32_t> rank() const { return Rank; }
  /// See __gputaint_rank_set(). With \p MayRepeat, another process may have the
  /// same rank, so the name of the report gets the process id too.
  void setRank(Session &S, uint32_t NewRank, uint32_t Size,
               bool MayRepeat = false);

  /// Notes that the session's call of \p Function sends the secret \p Name.
  SendId noteSend(Session &S, const char *Function, const std::string &Name,
                  const Cause &From);
  /// Returns the provenance of a secret that the session's call of \p Function
  /// receives, and the kind of hop by which it enters the destination. A secret
  /// that this process has sent to itself keeps its route.
  std::pair<Provenance, Hop::KindTy>
  noteArrival(Session &S, const char *Function,
              const TaintMessage::NamedSecret &Arrived);

  const std::deque<Send> &sends() const { return Sends; }
  /// Returns the send that a source stands for, if its secret was received.
  std::optional<SendId> senderOf(NodeId Source) const;

private:
  uint64_t token();
  std::string describeSteps(const Provenance &From) const;

  std::optional<uint32_t> Rank;
  /// The report's name as the option gives it, before a rank is put into it.
  std::string GivenReport;
  /// See SendId::Token. A forked child makes a token of its own.
  uint64_t Token = 0;
  int TokenOwner = 0;

  std::deque<Send> Sends;
  /// The numbers of the sends, by a hash of their call and their steps, and
  /// then by the sources of their trails.
  std::map<uint64_t, std::map<std::vector<NodeId>, uint32_t>> SendNumbers;

  /// The source for each send, receiving call and secret's name.
  std::map<std::tuple<SendId, StackDepot::Id, std::string>, NodeId> Sources;
  /// The send and the receiving call of each such source.
  std::map<NodeId, std::pair<SendId, StackDepot::Id>> Arrivals;
};

} // namespace gputaint

#endif
