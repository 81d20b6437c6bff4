//===- Channel.cpp - Delivers notes of taint between ranks ----------------===//

#include "runtime/mpi/Channel.h"

#include <cstring>
#include <list>
#include <map>
#include <thread>
#include <vector>

namespace gputaint::mpi::channel {

namespace {

/// A note is sent in pieces that MPI's transports deliver eagerly. A longer
/// message might not move until its sender next calls MPI.
constexpr size_t PieceBytes = 3072;
/// The tags of the pieces.
constexpr int MoreFollows = 0, EndsNote = 1;

/// What a note starts with.
struct Header {
  uint64_t Communicator;
  int64_t Tag;
  uint64_t Size;
};

/// The notes of one envelope that have arrived and have not been taken.
struct Mailbox {
  uint64_t Arrived = 0, Claimed = 0, Taken = 0;
  std::map<uint64_t, Note> Notes;
};

struct OutgoingPiece {
  std::string Bytes;
  MPI_Request Request = MPI_REQUEST_NULL;
};

struct State {
  MPI_Comm Private;
  /// How many notes have gone to each rank, and have come from all together.
  std::vector<uint64_t> Posted;
  uint64_t Received = 0;
  std::list<OutgoingPiece> Outgoing{};
  /// The pieces so far of the note that each peer is sending.
  std::map<int, std::string> Partial{};
  std::map<Envelope, Mailbox> Mailboxes{};
  std::set<int> Distrusted{}, HaveSentSecrets{};
};

/// The state is never destroyed, as a static destructor may still call MPI.
State *Open = nullptr;

void releaseSentPieces() {
  for (int IsSent = 1; IsSent && !Open->Outgoing.empty();) {
    PMPI_Test(&Open->Outgoing.front().Request, &IsSent, MPI_STATUS_IGNORE);
    if (IsSent)
      Open->Outgoing.pop_front();
  }
}

/// Receives one piece from \p Peer, which may be MPI_ANY_SOURCE. If none has
/// arrived, it lets other processes run.
void receivePiece(int Peer) {
  int HasArrived = 0, Size = 0;
  MPI_Status Status;
  PMPI_Iprobe(Peer, MPI_ANY_TAG, Open->Private, &HasArrived, &Status);
  if (!HasArrived) {
    std::this_thread::yield();
    return;
  }
  Peer = Status.MPI_SOURCE;
  PMPI_Get_count(&Status, MPI_BYTE, &Size);
  std::string &Bytes = Open->Partial[Peer];
  Bytes.resize(Bytes.size() + Size);
  PMPI_Recv(Bytes.data() + Bytes.size() - Size, Size, MPI_BYTE, Peer,
            Status.MPI_TAG, Open->Private, MPI_STATUS_IGNORE);
  if (Status.MPI_TAG != EndsNote)
    return;
  ++Open->Received;
  if (Bytes.size() > sizeof(Header))
    Open->HaveSentSecrets.insert(Peer);
  if (!Open->Distrusted.contains(Peer)) {
    Header Start{};
    std::memcpy(&Start, Bytes.data(), sizeof Start);
    Mailbox &Box = Open->Mailboxes[{Start.Communicator, Start.Tag, Peer}];
    Box.Notes[Box.Arrived++] = {Start.Size, Bytes.substr(sizeof Start)};
  }
  Open->Partial.erase(Peer);
}

} // namespace

void open(MPI_Comm Private) {
  int Size = 0;
  PMPI_Comm_size(Private, &Size);
  Open = new State{Private, std::vector<uint64_t>(Size)};
}

bool isOpen() { return Open && Open->Private != MPI_COMM_NULL; }

std::set<int> close() {
  // Each rank learns how many notes it has been sent, and receives them all.
  uint64_t Expected = 0;
  MPI_Request Counting = MPI_REQUEST_NULL;
  PMPI_Ireduce_scatter_block(Open->Posted.data(), &Expected, 1, MPI_UINT64_T,
                             MPI_SUM, Open->Private, &Counting);
  for (int IsCounted = 0;
       !IsCounted || Open->Received < Expected || !Open->Outgoing.empty();) {
    receivePiece(MPI_ANY_SOURCE);
    releaseSentPieces();
    PMPI_Test(&Counting, &IsCounted, MPI_STATUS_IGNORE);
  }
  std::set<int> OutOfStep;
  for (const auto &[From, Box] : Open->Mailboxes)
    if (Box.Arrived > Box.Claimed && Open->HaveSentSecrets.contains(From.Peer))
      OutOfStep.insert(From.Peer);
  PMPI_Comm_free(&Open->Private);
  return OutOfStep;
}

void post(const Envelope &To, const Note &New) {
  Header Start{To.Communicator, To.Tag, New.Size};
  std::string Bytes(reinterpret_cast<const char *>(&Start), sizeof Start);
  Bytes += New.Taint;
  ++Open->Posted[To.Peer];
  for (size_t Done = 0; Done < Bytes.size(); Done += PieceBytes) {
    Open->Outgoing.push_back({Bytes.substr(Done, PieceBytes)});
    OutgoingPiece &Piece = Open->Outgoing.back();
    PMPI_Isend(Piece.Bytes.data(), int(Piece.Bytes.size()), MPI_BYTE, To.Peer,
               Done + PieceBytes < Bytes.size() ? MoreFollows : EndsNote,
               Open->Private, &Piece.Request);
  }
  releaseSentPieces();
}

Ticket claim(const Envelope &From) {
  return {From, Open->Mailboxes[From].Claimed++};
}

std::optional<Note> take(const Ticket &Claimed) {
  int Peer = Claimed.From.Peer;
  Mailbox &Box = Open->Mailboxes[Claimed.From];
  for (Deadline Patience; isOpen() && !Box.Notes.contains(Claimed.Number) &&
                          !Open->Distrusted.contains(Peer);) {
    uint64_t Before = Open->Partial[Peer].size();
    receivePiece(Peer);
    if (Open->Partial[Peer].size() != Before)
      Patience = {};
    else if (Patience.hasPassed() && !Box.Notes.contains(Claimed.Number))
      distrust(Peer);
  }
  std::optional<Note> Found;
  if (auto Node = Box.Notes.extract(Claimed.Number);
      Node && !Open->Distrusted.contains(Peer))
    Found = std::move(Node.mapped());
  if (++Box.Taken == Box.Claimed && Box.Notes.empty())
    Open->Mailboxes.erase(Claimed.From);
  return Found;
}

void distrust(int Peer) { Open->Distrusted.insert(Peer); }

} // namespace gputaint::mpi::channel
