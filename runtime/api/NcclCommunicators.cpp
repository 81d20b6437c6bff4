//===- NcclCommunicators.cpp - The ranks that exchange taint --------------===//

#include "runtime/api/Nccl.h"
#include "runtime/host/RankMessage.h"
#include "runtime/host/Runtime.h"

#include <filesystem>
#include <numeric>
#include <unistd.h>

namespace gputaint::nccl {
namespace {

struct Registry {
  static Registry &get() {
    static auto *const Instance = new Registry;
    return *Instance;
  }

  std::mutex Mutex;
  std::map<void *, std::shared_ptr<Communicator>> ByHandle;
  /// How often each rank has used each unique id. With NCCL_COMM_ID set, all
  /// communicators have the same one.
  std::map<std::pair<uint64_t, int>, uint64_t> Uses;
};

/// The process that has opened a communicator. A forked child is another one,
/// and may have inherited the registry's lock.
std::atomic<int> Opener;

/// Many programs never destroy their communicators. This runs after their exit
/// handlers, which may still use them.
__attribute__((destructor)) void closeAll() {
  if (Opener != getpid())
    return;
  std::scoped_lock Lock(Registry::get().Mutex);
  for (const auto &[Handle, Each] : Registry::get().ByHandle)
    Each->Mail->close();
}

uint64_t topicOfSplits(const Communicator &Parent) {
  return portableHash(concat(Parent.Tag, " split"));
}

} // namespace

std::shared_ptr<Communicator> openCommunicator(std::string_view UniqueId,
                                               int Rank, int Ranks) {
  Opener = getpid();
  uint64_t Id = portableHash(UniqueId);
  std::unique_lock Lock(Registry::get().Mutex);
  uint64_t Name = Id + Registry::get().Uses[{Id, Rank}]++;
  Lock.unlock();
  std::error_code Ignored;
  auto New = std::make_shared<Communicator>();
  New->Mail = std::make_shared<Mailboxes>(
      std::filesystem::absolute(Runtime::get().Settings.NcclFolder, Ignored),
      Name, Rank, Ranks);
  New->Members.resize(Ranks);
  std::iota(New->Members.begin(), New->Members.end(), 0);
  return New;
}

void setCommunicator(void *Handle, std::shared_ptr<Communicator> State) {
  std::scoped_lock Lock(Registry::get().Mutex);
  if (State)
    Registry::get().ByHandle[Handle] = std::move(State);
  else
    Registry::get().ByHandle.erase(Handle);
}

std::shared_ptr<Communicator> findCommunicator(void *Handle) {
  Registry &All = Registry::get();
  std::scoped_lock Lock(All.Mutex);
  auto Found = All.ByHandle.find(Handle);
  return Found == All.ByHandle.end() ? nullptr : Found->second;
}

void Split::announce() const {
  for (int Member : Parent->Members)
    Parent->Mail->post(Member, topicOfSplits(*Parent),
                       {0, concat(Colour, ' ', Key)});
}

void Split::finish() const {
  auto New = std::make_shared<Communicator>(Communicator{
      Parent->Mail,
      {},
      portableHash(concat(Parent->Tag, ' ', Parent->Splits++, ' ', Colour))});
  // NCCL orders the new ranks by their keys, and then by their old ranks.
  std::multimap<int, int> ByKey;
  for (int Member : Parent->Members) {
    std::optional<Letter> Choice = Parent->Mail->take(
        Member, topicOfSplits(*Parent), Runtime::get().Settings.NcclWait);
    int TheirColour = 0, TheirKey = 0;
    if (Choice && std::istringstream(Choice->Text) >> TheirColour >> TheirKey &&
        TheirColour == Colour)
      ByKey.emplace(TheirKey, Member);
  }
  for (auto [Unused, Member] : ByKey)
    New->Members.push_back(Member);
  // A split that does not block sets the handle later. That communicator stays
  // unknown, and its calls are reported.
  if (void *Handle = std::atomic_ref(*Child).load())
    setCommunicator(Handle, std::move(New));
}

} // namespace gputaint::nccl
