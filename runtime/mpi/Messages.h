//===- Messages.h - Pairs each message with its note ------------*- C++ -*-===//
//
// A receive takes the ticket for its note in the order in which MPI has matched
// the messages of one envelope. That is the order in which the receives were
// posted, and not the one in which the program sees them complete. A receive
// with a wildcard only learns its envelope at its end. But once a later receive
// has got a message that the earlier one would have accepted, the earlier one
// has been matched too, and so it can be waited for.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_MESSAGES_H
#define GPUTAINT_RUNTIME_MPI_MESSAGES_H

#include "runtime/mpi/Buffer.h"
#include "runtime/mpi/Communicators.h"
#include "runtime/mpi/Requests.h"

namespace gputaint::mpi {

/// The arguments of a send or a receive.
struct Message {
  const char *Function;
  Ranges Bytes;
  /// The peer's rank in the communicator. A receive may have wildcards.
  int Peer, Tag;
  std::shared_ptr<Communicator> On;
};

class Send final : public Transfer {
public:
  /// With \p Copies, the program's buffer is free once the send has started.
  Send(Message Given, bool Copies)
      : What(std::move(Given)),
        Data(What.Bytes, Copies ? HostCopy::Use::DetachedMessage
                                : HostCopy::Use::Message) {}

  void prepare() override;
  void start() override;
  void finish() override;

  const Message What;
  const HostCopy Data;

private:
  std::optional<Note> Taint;
};

class Receive final : public Transfer {
public:
  /// A message that a probe has matched comes with its ticket \p Matched.
  explicit Receive(Message Given, std::optional<Ticket> Matched = std::nullopt)
      : What(std::move(Given)), Data(What.Bytes, HostCopy::Use::Message),
        Claimed(Matched) {}

  void start() override;
  void finish() override;

  /// Takes the ticket of a message that a probe has just matched.
  static Ticket claimProbed(Communicator &On, const MPI_Status &Status);

  const Message What;
  const HostCopy Data;

private:
  bool accepts(int Peer, int Tag) const;
  /// Gives tickets to the receives before \p Later that accept the envelope.
  static void settleEarlier(Communicator &On, const Receive *Later, int Peer,
                            int Tag);
  /// Takes the ticket of a receive that has been matched or cancelled.
  void settle();

  std::optional<Ticket> Claimed;
  /// The receive's place in Communicator::Unclaimed, while it has one.
  std::optional<std::list<Receive *>::iterator> InQueue;
};

} // namespace gputaint::mpi

#endif
