//===- NcclMailboxes.cpp - Files through which ranks pass taint -----------===//
//
// A file is opened anew for each access. A network file system promises to show
// one machine's writes to another only from a close to a later open.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/NcclMailboxes.h"

#include "common/Text.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <random>
#include <thread>
#include <unistd.h>
#include <utility>

namespace gputaint::nccl {

bool pollFor(unsigned Seconds, const std::function<bool()> &IsDone) {
  using namespace std::chrono;
  auto Deadline = steady_clock::now() + seconds(Seconds);
  for (microseconds Pause(20); !IsDone(); Pause = std::min(Pause * 2, 2000us)) {
    if (steady_clock::now() > Deadline)
      return false;
    std::this_thread::sleep_for(Pause);
  }
  return true;
}

Mailboxes::Mailboxes(const std::string &Folder, uint64_t Name, int Rank,
                     int Ranks)
    : Prefix(concat(Folder, "/gputaint-", std::hex, Name)), Rank(Rank),
      Process(getpid()), Peers(Ranks) {
  std::random_device Random;
  Nonce = std::uniform_int_distribution<uint64_t>()(Random);
  // If this fails, so does the first Hello, which then says why.
  std::error_code Ignored;
  std::filesystem::create_directories(Folder, Ignored);
  for (int To = 0; To < Ranks; ++To)
    if (To != Rank)
      append(To, Kind::Hello);
}

std::string Mailboxes::pathOf(int From, int To) const {
  return concat(Prefix, '-', From, '-', To);
}

void Mailboxes::append(int To, Kind What, uint64_t Topic, const Letter &Body) {
  bool IsHello = What == Kind::Hello;
  Header Head{uint64_t(What), IsHello ? Nonce : Peers[To].Nonce.value_or(0),
              Topic, Body.DataSize, Body.Text.size()};
  std::string Record(reinterpret_cast<const char *>(&Head), sizeof Head),
      Path = pathOf(Rank, To);
  Record += Body.Text;
  int File = open(Path.c_str(),
                  O_WRONLY | O_CLOEXEC | O_NOFOLLOW |
                      (IsHello ? O_CREAT | O_TRUNC : O_APPEND),
                  S_IRUSR | S_IWUSR);
  // A rank that is done with the communicator has removed the file.
  if (File < 0 && errno == ENOENT && !IsHello)
    return;
  std::string_view Left = Record;
  for (ssize_t Count = 0; File >= 0 && !Left.empty() &&
                          (Count = write(File, Left.data(), Left.size())) > 0;)
    Left.remove_prefix(Count);
  if ((File < 0 || ::close(File) != 0 || !Left.empty()) && Problem.empty())
    fail(concat("cannot write '", Path, "': ", std::strerror(errno)));
}

void Mailboxes::readFrom(int From) {
  Peer &Sender = Peers[From];
  int File = open(pathOf(From, Rank).c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return;
  char Chunk[1 << 14];
  for (ssize_t Count = 0;
       (Count = pread(File, Chunk, sizeof Chunk, off_t(Sender.Position))) > 0;
       Sender.Position += Count)
    Sender.Unparsed.append(Chunk, Count);
  ::close(File);

  std::string_view Rest = Sender.Unparsed;
  for (Header Head{}; Rest.size() >= sizeof Head;
       Rest.remove_prefix(sizeof Head + Head.Length)) {
    std::memcpy(&Head, Rest.data(), sizeof Head);
    if (Head.Length > Rest.size() - sizeof Head)
      break;
    if (Head.What == uint64_t(Kind::Hello) && !Sender.Nonce)
      Sender.Nonce = Head.Nonce;
    else if (Head.What == uint64_t(Kind::Goodbye))
      Sender.HasLeft = true;
    else if (Head.What == uint64_t(Kind::Letter) && Head.Nonce == Nonce)
      Sender.Letters[Head.Topic].push_back(
          {Head.DataSize, std::string(Rest.substr(sizeof Head, Head.Length))});
    else
      fail(concat("'", pathOf(From, Rank),
                  "' is damaged, or is left from an earlier run"));
  }
  Sender.Unparsed.erase(0, Sender.Unparsed.size() - Rest.size());
}

void Mailboxes::checkHellos() {
  if (std::exchange(HasCheckedHellos, true))
    return;
  for (int From = 0; From < int(Peers.size()); ++From) {
    if (From != Rank)
      readFrom(From);
    if (From != Rank && !Peers[From].Nonce)
      fail(concat("rank ", From, " has not opted in; every rank must be ",
                  "tracked, and have the same folder in its option `nccl`"));
  }
}

void Mailboxes::post(int To, uint64_t Topic, const Letter &New) {
  std::scoped_lock Lock(Mutex);
  checkHellos();
  if (!Problem.empty())
    return;
  if (To == Rank)
    Peers[To].Letters[Topic].push_back(New);
  else
    append(To, Kind::Letter, Topic, New);
}

std::optional<Letter> Mailboxes::take(int From, uint64_t Topic,
                                      unsigned Seconds) {
  std::optional<Letter> Next;
  if (!pollFor(Seconds, [&] {
        std::scoped_lock Lock(Mutex);
        checkHellos();
        std::deque<Letter> &VendorStream = Peers[From].Letters[Topic];
        if (VendorStream.empty() && From != Rank)
          readFrom(From);
        if (VendorStream.empty() && Peers[From].HasLeft)
          fail(concat("rank ", From, " has ended, or has given up"));
        if (!Problem.empty() || VendorStream.empty())
          return !Problem.empty();
        Next = std::move(VendorStream.front());
        VendorStream.pop_front();
        return true;
      }))
    giveUp(concat("rank ", From, " did not make its call within ",
                  counted(Seconds, "second"),
                  "; raise the option `nccl_wait` if that rank is only slow"));
  return Next;
}

void Mailboxes::fail(const std::string &Reason) {
  if (!Problem.empty())
    return;
  Problem = Reason;
  for (int To = 0; To < int(Peers.size()); ++To)
    if (To != Rank)
      append(To, Kind::Goodbye);
}

void Mailboxes::giveUp(const std::string &Reason) {
  std::scoped_lock Lock(Mutex);
  fail(Reason);
}

std::string Mailboxes::problem() {
  std::scoped_lock Lock(Mutex);
  return Problem;
}

void Mailboxes::close() {
  if (getpid() != Process)
    return;
  std::scoped_lock Lock(Mutex);
  if (std::exchange(IsClosed, true))
    return;
  fail("the communicator has been destroyed");
  checkHellos();
  for (int Other = 0; Other < int(Peers.size()); ++Other) {
    unlink(pathOf(Other, Rank).c_str());
    // A rank that has not opted in will never remove the file that it was sent.
    if (!Peers[Other].Nonce)
      unlink(pathOf(Rank, Other).c_str());
  }
}

} // namespace gputaint::nccl
