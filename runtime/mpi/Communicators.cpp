//===- Communicators.cpp - What is known of each communicator -------------===//

#include "runtime/mpi/Communicators.h"

#include "common/Text.h"
#include "runtime/mpi/Buffer.h"

#include <map>
#include <numeric>

namespace gputaint::mpi {

namespace {

struct Registry {
  std::map<MPI_Comm, std::shared_ptr<Communicator>> ByHandle;
  /// How many communicators have been made with each parent and members.
  std::map<uint64_t, uint64_t> Siblings;
};

/// The registry is never destroyed, as a static destructor may still call MPI.
Registry &registry() {
  static auto *const Instance = new Registry;
  return *Instance;
}

uint64_t mix(uint64_t Hash, uint64_t Value) {
  constexpr uint64_t LargeOdd = 0x9e3779b97f4a7c15;
  Hash = (Hash + 1) * LargeOdd;
  Hash = ((Hash ^ (Hash >> 32)) + Value) * LargeOdd;
  return Hash ^ (Hash >> 29);
}

/// The ranks in MPI_COMM_WORLD of one of the communicator's groups. A process
/// of another job has MPI_UNDEFINED.
std::vector<int> worldRanks(MPI_Comm Handle, bool IsRemote) {
  MPI_Group Group = MPI_GROUP_NULL, World = MPI_GROUP_NULL;
  (IsRemote ? PMPI_Comm_remote_group : PMPI_Comm_group)(Handle, &Group);
  PMPI_Comm_group(MPI_COMM_WORLD, &World);
  int Size = 0;
  PMPI_Group_size(Group, &Size);
  std::vector<int> Ranks(Size), InWorld(Size);
  std::iota(Ranks.begin(), Ranks.end(), 0);
  PMPI_Group_translate_ranks(Group, Size, Ranks.data(), World, InWorld.data());
  PMPI_Group_free(&Group);
  PMPI_Group_free(&World);
  return InWorld;
}

/// Returns a communicator that has the shape of \p Handle, and is not followed.
std::shared_ptr<Communicator> describe(MPI_Comm Handle) {
  auto New = std::make_shared<Communicator>();
  if (Handle == MPI_COMM_NULL || Handle == MPI_Comm())
    return New;
  int IsInter = 0, Peers = 0;
  PMPI_Comm_test_inter(Handle, &IsInter);
  PMPI_Comm_rank(Handle, &New->Rank);
  PMPI_Comm_size(Handle, &New->Size);
  (IsInter ? PMPI_Comm_remote_size : PMPI_Comm_size)(Handle, &Peers);
  New->IsInter = IsInter;
  New->Peers.assign(Peers, MPI_UNDEFINED);
  return New;
}

/// Follows \p Handle, which has the members of \p Shape. \p Origin is a number
/// that all those members know.
void follow(MPI_Comm Handle, MPI_Comm Shape, uint64_t Origin) {
  std::shared_ptr<Communicator> New = describe(Shape);
  New->Peers = worldRanks(Shape, New->IsInter);
  std::vector<int> Members = New->Peers;
  if (New->IsInter)
    std::ranges::copy(worldRanks(Shape, false), std::back_inserter(Members));
  std::ranges::sort(Members);
  New->IsFollowed = !std::ranges::binary_search(Members, MPI_UNDEFINED);
  uint64_t Family =
      std::accumulate(Members.begin(), Members.end(), Origin, mix);
  Lock Held;
  New->Number = mix(Family, registry().Siblings[Family]++);
  registry().ByHandle[Handle] = New;
}

/// Notes cannot be paired with messages that may overtake one another.
void applyHints(MPI_Comm Handle, MPI_Info Hints) {
  char Value[8] = "";
  int IsSet = 0;
  if (Hints != MPI_INFO_NULL)
    PMPI_Info_get(Hints, "mpi_assert_allow_overtaking", sizeof Value - 1, Value,
                  &IsSet);
  if (IsSet && Value == std::string_view("true"))
    Communicator::of(Handle)->IsFollowed = false;
}

/// Call this once \p Handle has been made by all ranks of \p Parent, or by
/// those that have passed \p Tag.
void derive(MPI_Comm Handle, MPI_Comm Shape, MPI_Comm Parent, int Tag = -1) {
  std::shared_ptr<Communicator> From = Communicator::of(Parent);
  if (Handle == MPI_COMM_NULL)
    return;
  if (From->IsFollowed) {
    follow(Handle, Shape, mix(From->Number, Tag));
    return;
  }
  Lock Held;
  registry().ByHandle.erase(Handle);
}

/// Handles a constructor whose last parameter receives the new communicator.
int create(const auto &C, MPI_Comm Parent, auto... Rest) {
  int Error = C(Parent, Rest...);
  MPI_Comm *New = std::get<sizeof...(Rest) - 1>(std::tuple(Rest...));
  if (Error == MPI_SUCCESS)
    derive(*New, *New, Parent);
  return Error;
}

int duplicateWithHints(const auto &C, MPI_Comm Parent, MPI_Info Hints,
                       MPI_Comm *New) {
  int Error = create(C, Parent, Hints, New);
  if (Error == MPI_SUCCESS)
    applyHints(*New, Hints);
  return Error;
}

/// The new communicator cannot be asked anything yet, but it is like its
/// parent.
int duplicateLater(const auto &C, MPI_Comm Parent, MPI_Comm *New,
                   MPI_Request *Request) {
  int Error = C(Parent, New, Request);
  if (Error == MPI_SUCCESS)
    derive(*New, Parent, Parent);
  return Error;
}

[[maybe_unused]] int duplicateLaterWithHints(const auto &C, MPI_Comm Parent,
                                             MPI_Info Hints, MPI_Comm *New,
                                             MPI_Request *Request) {
  int Error = C(Parent, Hints, New, Request);
  if (Error == MPI_SUCCESS) {
    derive(*New, Parent, Parent);
    applyHints(*New, Hints);
  }
  return Error;
}

int createForGroup(const auto &C, MPI_Comm Parent, MPI_Group Group, int Tag,
                   MPI_Comm *New) {
  int Error = C(Parent, Group, Tag, New);
  if (Error == MPI_SUCCESS)
    derive(*New, *New, Parent, Tag);
  return Error;
}

/// The two groups have no parent in common but MPI_COMM_WORLD.
int connectGroups(const auto &C, MPI_Comm Local, int Leader, MPI_Comm Bridge,
                  int RemoteLeader, int Tag, MPI_Comm *New) {
  int Error = C(Local, Leader, Bridge, RemoteLeader, Tag, New);
  if (Error == MPI_SUCCESS)
    derive(*New, *New, MPI_COMM_WORLD, -2);
  return Error;
}

int setHints(const auto &C, MPI_Comm Handle, MPI_Info Hints) {
  int Error = C(Handle, Hints);
  if (Error == MPI_SUCCESS)
    applyHints(Handle, Hints);
  return Error;
}

/// The real call runs the program's callbacks, which may still communicate, and
/// after it another thread may get the same handle for a new communicator.
int destroy(const auto &C, MPI_Comm *Handle) {
  MPI_Comm Before = Handle ? *Handle : MPI_COMM_NULL;
  std::shared_ptr<Communicator> Going = Communicator::of(Before);
  int Error = C(Handle);
  Lock Held;
  auto &ByHandle = registry().ByHandle;
  if (auto Entry = ByHandle.find(Before);
      Error == MPI_SUCCESS && Entry != ByHandle.end() && Entry->second == Going)
    ByHandle.erase(Entry);
  return Error;
}

} // namespace

std::shared_ptr<Communicator> Communicator::of(MPI_Comm Handle) {
  Lock Held;
  auto Found = registry().ByHandle.find(Handle);
  return Found != registry().ByHandle.end() ? Found->second : describe(Handle);
}

void Communicator::followPredefined() {
  follow(MPI_COMM_WORLD, MPI_COMM_WORLD, 0);
  follow(MPI_COMM_SELF, MPI_COMM_SELF, 1);
}

bool Communicator::checkFollowed(const char *Function) const {
  if (IsFollowed && channel::isOpen())
    return true;
  if (Size != 0)
    reportUntracked(
        concat("taint does not follow ", Function,
               " on a communicator that reaches another job, lets messages "
               "overtake, or was not made through libgputaint_mpi.so"),
        abi::RankConcern::IfSecretNow);
  return false;
}

} // namespace gputaint::mpi

MPI_CALL(MPI_Cart_create, create)
MPI_CALL(MPI_Cart_sub, create)
MPI_CALL(MPI_Comm_create, create)
MPI_CALL(MPI_Comm_create_group, createForGroup)
MPI_CALL(MPI_Comm_dup, create)
MPI_CALL(MPI_Comm_dup_with_info, duplicateWithHints)
MPI_CALL(MPI_Comm_idup, duplicateLater)
SINCE_MPI_4(MPI_CALL(MPI_Comm_idup_with_info, duplicateLaterWithHints))
MPI_CALL(MPI_Comm_split, create)
MPI_CALL(MPI_Comm_split_type, create)
MPI_CALL(MPI_Dist_graph_create, create)
MPI_CALL(MPI_Dist_graph_create_adjacent, create)
MPI_CALL(MPI_Graph_create, create)
MPI_CALL(MPI_Intercomm_create, connectGroups)
MPI_CALL(MPI_Intercomm_merge, create)
MPI_CALL(MPI_Comm_set_info, setHints)
MPI_CALL(MPI_Comm_disconnect, destroy)
MPI_CALL(MPI_Comm_free, destroy)
