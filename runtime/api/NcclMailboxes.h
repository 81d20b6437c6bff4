//===- NcclMailboxes.h - Files through which ranks pass taint ---*- C++ -*-===//
//
// Taint never travels through NCCL itself. NCCL pairs calls by their order, so
// a rank without the runtime would take a message of ours for the program's
// data, or would hang. The ranks use a folder that they share instead, with one
// file for each sender and receiver:
//
//   gputaint-COMMUNICATOR-FROM-TO:  Hello | Letter | Letter | ... | Goodbye
//
// A rank writes all its Hellos before it calls ncclCommInitRank, which is over
// only when every rank has called it. So a file that is missing afterwards
// proves that its sender has not opted in, and no rank has to wait to find out.
//
// A Hello holds a random number, which every record to that rank must repeat.
// That keeps a file that an earlier run has left from being believed.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_NCCLMAILBOXES_H
#define GPUTAINT_RUNTIME_API_NCCLMAILBOXES_H

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace gputaint::nccl {

/// Calls \p IsDone until it returns true, or the option `nccl_wait`'s
/// \p Seconds have passed. Returns its last result.
bool pollFor(unsigned Seconds, const std::function<bool()> &IsDone);

/// What a rank tells one peer about one call, which is usually the taint of the
/// bytes that the call sends to that peer.
struct Letter {
  /// How many bytes of the program's data the letter is about.
  uint64_t DataSize = 0;
  std::string Text;
};

/// One rank's files for a communicator, and for those that are split from it.
/// The class is thread-safe. The first problem breaks the mailboxes for good,
/// and they tell the other ranks so, since later letters could be matched to
/// the wrong calls.
class Mailboxes {
public:
  /// Writes the Hellos. \p Name is the same in all ranks of the communicator.
  Mailboxes(const std::string &Folder, uint64_t Name, int Rank, int Ranks);
  Mailboxes(const Mailboxes &) = delete;
  Mailboxes &operator=(const Mailboxes &) = delete;
  ~Mailboxes() { close(); }

  /// Sends a letter without waiting. Letters with one \p Topic stay in order.
  /// The communicator's initialisation must be over.
  void post(int To, uint64_t Topic, const Letter &New);
  /// Waits for the next letter on \p Topic. Returns std::nullopt if the
  /// mailboxes are broken, or the time runs out.
  std::optional<Letter> take(int From, uint64_t Topic, unsigned Seconds);

  void giveUp(const std::string &Reason);
  /// Returns why the mailboxes are broken, or an empty string.
  std::string problem();
  /// Says Goodbye, and removes the files that this rank reads.
  void close();

private:
  enum class Kind : uint8_t { Hello, Letter, Goodbye };
  struct Header {
    uint64_t What, Nonce, Topic, DataSize, Length;
  };
  struct Peer {
    /// The number in the peer's Hello, once that has been read.
    std::optional<uint64_t> Nonce;
    bool HasLeft = false;
    /// How much of the peer's file has been read, and the incomplete record at
    /// the end.
    uint64_t Position = 0;
    std::string Unparsed;
    std::map<uint64_t, std::deque<Letter>> Letters;
  };

  /// \name These need the lock
  /// @{
  std::string pathOf(int From, int To) const;
  void append(int To, Kind What, uint64_t Topic = 0, const Letter &Body = {});
  void readFrom(int From);
  void checkHellos();
  void fail(const std::string &Reason);
  /// @}

  std::mutex Mutex;
  const std::string Prefix;
  const int Rank;
  /// A forked child must leave its parent's files alone.
  const int Process;
  uint64_t Nonce;
  std::vector<Peer> Peers;
  bool HasCheckedHellos = false, IsClosed = false;
  std::string Problem;
};

} // namespace gputaint::nccl

#endif
