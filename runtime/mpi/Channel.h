//===- Channel.h - Delivers notes of taint between ranks --------*- C++ -*-===//
//
// Every message of the program's has one note, even if it is clean, since the
// receiver could not tell a missing note from a late one. All notes travel on
// one private copy of MPI_COMM_WORLD. MPI keeps the messages of one envelope in
// order, so an envelope's Nth message belongs to its Nth note.
//
// The functions here need the library's Lock.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_CHANNEL_H
#define GPUTAINT_RUNTIME_MPI_CHANNEL_H

#include "runtime/mpi/Library.h"

#include <optional>
#include <set>
#include <string>

namespace gputaint::mpi {

struct Note {
  /// How many bytes the program's message has.
  uint64_t Size = 0;
  /// What the runtime has exported. It is empty for a clean message.
  std::string Taint{};
};

/// Names the messages that MPI keeps in order.
struct Envelope {
  auto operator<=>(const Envelope &) const = default;

  uint64_t Communicator;
  /// The program's tag, or a negative number for each collective call.
  int64_t Tag;
  /// The other side's rank in MPI_COMM_WORLD.
  int Peer;
};

/// The right to one note, which may not have arrived yet.
struct Ticket {
  Envelope From;
  uint64_t Number;
};

namespace channel {

/// Starts to use \p Private, a copy of MPI_COMM_WORLD.
void open(MPI_Comm Private);
/// Delivers what is still under way. Every rank must call this. Returns the
/// peers that have sent a secret, and a note that no receive has claimed.
std::set<int> close();
bool isOpen();

/// Sends a note without waiting for its receiver.
void post(const Envelope &To, const Note &New);
/// Reserves the envelope's next note.
Ticket claim(const Envelope &From);
/// Waits for the note of a message that has arrived. If the note does not come
/// in time, this returns std::nullopt, as it then does for all notes from the
/// same sender.
std::optional<Note> take(const Ticket &Claimed);
/// Stops using the notes of \p Peer, which are out of step with its messages.
void distrust(int Peer);

} // namespace channel

} // namespace gputaint::mpi

#endif
