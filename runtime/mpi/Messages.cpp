//===- Messages.cpp - Pairs each message with its note --------------------===//

#include "runtime/mpi/Messages.h"

#include "common/Text.h"

namespace gputaint::mpi {

void Send::prepare() {
  Data.load(What.Bytes);
  Taint.reset();
  if (What.On->isPeer(What.Peer) && What.On->checkFollowed(What.Function))
    Taint = exportTaint(What.Bytes, What.Function);
}

void Send::start() {
  if (Taint)
    channel::post(What.On->envelope(What.Peer, What.Tag), *Taint);
}

void Send::finish() {
  if (MayBeCancelled && Ended && Ended->wasCancelled())
    reportUntracked(
        concat(What.Function,
               " was cancelled after its taint had been sent, so "
               "later messages with its tag may get the wrong taint"),
        abi::RankConcern::IfSecretEver);
}

bool Receive::accepts(int Peer, int Tag) const {
  return (What.Peer == MPI_ANY_SOURCE || What.Peer == Peer) &&
         (What.Tag == MPI_ANY_TAG || What.Tag == Tag);
}

void Receive::start() {
  if (!Claimed && What.Peer != MPI_PROC_NULL &&
      What.On->checkFollowed(What.Function))
    InQueue = What.On->Unclaimed.insert(What.On->Unclaimed.end(), this);
}

void Receive::settleEarlier(Communicator &On, const Receive *Later, int Peer,
                            int Tag) {
  // Settling a receive only removes it and earlier ones from the list.
  for (auto Next = On.Unclaimed.begin();
       Next != On.Unclaimed.end() && *Next != Later;)
    if (Receive *Earlier = *Next++; Earlier->accepts(Peer, Tag))
      Earlier->settle();
}

Ticket Receive::claimProbed(Communicator &On, const MPI_Status &Status) {
  settleEarlier(On, nullptr, Status.MPI_SOURCE, Status.MPI_TAG);
  return channel::claim(On.envelope(Status.MPI_SOURCE, Status.MPI_TAG));
}

void Receive::settle() {
  if (!InQueue)
    return;
  bool IsEnvelopeOpen =
      What.Peer == MPI_ANY_SOURCE || What.Tag == MPI_ANY_TAG || MayBeCancelled;
  if (IsEnvelopeOpen && IsActive && !Ended) {
    MPI_Status Status{};
    int Error = requests::poll([&](int *IsDone) {
      return PMPI_Request_get_status(Request, IsDone, &Status);
    });
    Ended = {Status, Error};
  }
  int Peer = Ended ? Ended->Status.MPI_SOURCE : What.Peer,
      Tag = Ended ? Ended->Status.MPI_TAG : What.Tag;
  if (What.On->isPeer(Peer) && Tag != MPI_ANY_TAG &&
      !(Ended && Ended->wasCancelled())) {
    settleEarlier(*What.On, this, Peer, Tag);
    Claimed = channel::claim(What.On->envelope(Peer, Tag));
  }
  What.On->Unclaimed.erase(*InQueue);
  InQueue.reset();
}

void Receive::finish() {
  settle();
  std::optional<Ticket> Own = std::exchange(Claimed, std::nullopt);
  if (What.Bytes.empty() && !Own)
    return;
  if (Ended && Ended->wasCancelled())
    return;
  std::optional<Note> Taint = Own ? channel::take(*Own) : std::nullopt;
  if (!Ended) {
    reportUntracked(concat("taint does not follow ", What.Function,
                           " if a call that bypasses libgputaint_mpi.so "
                           "completes it"),
                    abi::RankConcern::Always);
    return;
  }

  uint64_t Room = sizeOf(What.Bytes);
  MPI_Count Counted = 0;
  PMPI_Get_elements_x(&Ended->Status, MPI_BYTE, &Counted);
  uint64_t Size = std::min<uint64_t>(Counted, Room);
  if (Taint && Ended->Error != MPI_SUCCESS) {
    // The count of a truncated message is not reliable.
    Size = std::min(Size, Taint->Size);
  } else if (Taint && Size != std::min(Taint->Size, Room)) {
    channel::distrust(Own->From.Peer);
    Taint.reset();
  }
  Ranges Arrived = prefixOf(What.Bytes, Size);
  Data.store(Arrived);
  if (Taint)
    importTaint(Arrived, {&*Taint, 1}, What.Function);
  else if (Own)
    reportLostNote(Own->From.Peer, What.Function);
}

} // namespace gputaint::mpi
