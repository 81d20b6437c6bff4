//===- Startup.cpp - Checks that every rank has the library ---------------===//
//
// A rank without the library would neither send notes nor say that it does not.
// So MPI_Init holds a roll call. It starts with a nonblocking copy of
// MPI_COMM_WORLD, which sends nothing that a receive of the program's could
// match, and which can be given up if some rank does not join in.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/mpi/Buffer.h"
#include "runtime/mpi/Communicators.h"
#include "runtime/mpi/Requests.h"

#include <cstdlib>

namespace gputaint::mpi {

namespace {

/// The status of a job that is set up wrongly, as for a wrong option.
constexpr int SetupFailure = 2;

/// What each rank answers. Change these values when the form of notes changes.
enum Answer : uint32_t { HasRuntime = 0x67740101, LacksRuntime = 0x67740100 };

int worldRank() {
  int Rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  return Rank;
}

void readWaitLimit() {
  constexpr uint64_t SecondsInADay = 86400;
  const char *Text = std::getenv("GPUTAINT_MPI_WAIT");
  if (!Text)
    return;
  uint64_t Seconds = parseNumber(Text).value_or(0);
  if (Seconds == 0 || Seconds > SecondsInADay)
    abortJob(concat("GPUTAINT_MPI_WAIT must be a number of seconds from 1 to ",
                    SecondsInADay, ", not '", Text, "'"));
  Deadline::Limit = std::chrono::seconds(Seconds);
}

void awaitAllRanks(MPI_Request Request) {
  using namespace std::chrono_literals;
  Deadline Patience;
  for (int IsDone = 0; !Patience.hasPassed();
       std::this_thread::sleep_for(200us))
    if (PMPI_Test(&Request, &IsDone, MPI_STATUS_IGNORE); IsDone)
      return;
  say(concat("error: rank ", worldRank(),
             " has libgputaint_mpi.so, but some rank has not answered it in ",
             counted(Deadline::Limit.count(), "second"),
             " (GPUTAINT_MPI_WAIT). Every rank needs the library, and those "
             "that do not print this lack it"));
  // The other ranks get time to print, before the abort ends them.
  std::this_thread::sleep_for(1s);
  PMPI_Abort(MPI_COMM_WORLD, SetupFailure);
}

/// Lists the ranks that have given \p Wanted.
std::string ranksWith(const std::vector<uint32_t> &Answers, auto Wanted) {
  std::string List;
  for (size_t Rank = 0; Rank < Answers.size(); ++Rank)
    if (Wanted(Answers[Rank]))
      List += concat(List.empty() ? "rank " : ", rank ", Rank);
  return List;
}

/// MPI_Finalize deletes the attributes of MPI_COMM_SELF in reverse order. So
/// this runs after the program's own callbacks, which may still communicate.
int shutDown(MPI_Comm, int, void *, void *) {
  Lock Held;
  requests::finishFreed();
  for (int Peer : channel::close())
    reportUntracked(concat("rank ", Peer,
                           " has sent secrets, and not all its messages were "
                           "received through libgputaint_mpi.so, so a secret "
                           "may have arrived as clean data"),
                    abi::RankConcern::Always);
  return MPI_SUCCESS;
}

void holdRollCall() {
  readWaitLimit();
  int Rank = worldRank(), Size = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &Size);
  MPI_Comm Private = MPI_COMM_NULL;
  MPI_Request Request = MPI_REQUEST_NULL;
  PMPI_Comm_idup(MPI_COMM_WORLD, &Private, &Request);
  awaitAllRanks(Request);
  // A rank without the library may have made a copy too, for its own ends.
  uint32_t Own = __gputaint_rank_set ? HasRuntime : LacksRuntime;
  std::vector<uint32_t> Answers(Size);
  PMPI_Iallgather(&Own, 1, MPI_UINT32_T, Answers.data(), 1, MPI_UINT32_T,
                  Private, &Request);
  awaitAllRanks(Request);

  if (std::ranges::count(Answers, LacksRuntime) == Size) {
    if (Rank == 0)
      say("warning: libgputaint_mpi.so is loaded, but no rank has gputaint's "
          "runtime, so nothing is tracked");
    PMPI_Comm_free(&Private);
    return;
  }
  if (std::string Lacking = ranksWith(
          Answers, [](uint32_t Each) { return Each == LacksRuntime; });
      !Lacking.empty())
    abortJob(concat("gputaint's runtime is missing from ", Lacking,
                    "; build the program with gputaint, or start it with "
                    "`gputaint run --mpi`"));
  if (std::string Others =
          ranksWith(Answers, [](uint32_t Each) { return Each != HasRuntime; });
      !Others.empty())
    abortJob(
        concat("this version of libgputaint_mpi.so is missing from ", Others));

  __gputaint_rank_set(Rank, Size);
  __gputaint_begin_staging();
  channel::open(Private);
  Communicator::followPredefined();
  int Key = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, shutDown, &Key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, Key, nullptr);
  PMPI_Comm_free_keyval(&Key);
}

int initialize(const auto &C, auto... Args) {
  int Error = C(Args...);
  if (Error == MPI_SUCCESS)
    holdRollCall();
  return Error;
}

} // namespace

void abortJob(std::string_view Reason) {
  say(concat("error: on rank ", worldRank(), ": ", Reason));
  PMPI_Abort(MPI_COMM_WORLD, SetupFailure);
  std::_Exit(SetupFailure);
}

} // namespace gputaint::mpi

MPI_CALL(MPI_Init, initialize)
MPI_CALL(MPI_Init_thread, initialize)
