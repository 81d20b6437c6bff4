//===- Requests.cpp - Transfers from their start to their end -------------===//

#include "runtime/mpi/Requests.h"

#include <list>
#include <map>
#include <vector>

namespace gputaint::mpi {

bool Outcome::wasCancelled() const {
  int IsCancelled = 0;
  PMPI_Test_cancelled(&Status, &IsCancelled);
  return IsCancelled;
}

namespace {

struct Registry {
  std::map<MPI_Request, std::shared_ptr<Transfer>> ByHandle;
  /// Active transfers whose requests the program has freed.
  std::list<std::shared_ptr<Transfer>> Freed;
};

/// The registry is never destroyed, as a static destructor may still call MPI.
Registry &registry() {
  static auto *const Instance = new Registry;
  return *Instance;
}

std::shared_ptr<Transfer> find(const MPI_Request *Request) {
  Lock Held;
  auto &ByHandle = registry().ByHandle;
  auto Found = Request ? ByHandle.find(*Request) : ByHandle.end();
  return Found == ByHandle.end() ? nullptr : Found->second;
}

void finishIfActive(Transfer &Done) {
  if (std::exchange(Done.IsActive, false))
    Done.finish();
}

/// MPI may use one handle for all requests that are complete from the start, so
/// a transfer that already has \p Request is over.
void enlist(const std::shared_ptr<Transfer> &New, MPI_Request Request) {
  New->Request = Request;
  if (auto Former = std::exchange(registry().ByHandle[Request], New))
    finishIfActive(*Former);
}

void activate(Transfer &Started) {
  Started.Ended.reset();
  Started.MayBeCancelled = false;
  Started.IsActive = true;
  Started.start();
}

/// One call of a test function. It holds the Lock, and finishes the transfers
/// that the call has completed when it is destroyed.
class Completions {
public:
  Completions(int Count, const MPI_Request *Requests)
      : Now(Requests),
        Before(Requests, Requests + (Requests && Count > 0 ? Count : 0)) {}
  Completions(const Completions &) = delete;
  Completions &operator=(const Completions &) = delete;
  /// A receive may need the outcome of an earlier one, so none is finished
  /// until all outcomes have been noted.
  ~Completions() {
    for (const std::shared_ptr<Transfer> &Each : Completed)
      finishIfActive(*Each);
    requests::finishFreed();
  }

  /// Returns the program's statuses, or room for them if it ignores them.
  MPI_Status *statuses(MPI_Status *Given, const MPI_Status *Ignore) {
    if (Given != Ignore)
      return Given;
    Own.resize(Before.size() + 1);
    return Own.data();
  }

  /// Notes that the request at \p Index is complete. \p Result is what the call
  /// has returned.
  void add(int Index, const MPI_Status &Status, int Result) {
    int Error = Result == MPI_ERR_IN_STATUS ? Status.MPI_ERROR : Result;
    std::shared_ptr<Transfer> Done =
        size_t(Index) < Before.size() ? find(&Before[Index]) : nullptr;
    if (!Done || Error == MPI_ERR_PENDING)
      return;
    if (Done->IsActive)
      Done->Ended = {Status, Error};
    if (Now[Index] == MPI_REQUEST_NULL)
      registry().ByHandle.erase(Before[Index]);
    Completed.push_back(std::move(Done));
  }

private:
  Lock Held;
  const MPI_Request *Now;
  std::vector<MPI_Request> Before;
  std::vector<MPI_Status> Own;
  std::vector<std::shared_ptr<Transfer>> Completed;
};

/// MPICH adds details to an error's class, so only classes can be compared.
int classOf(int Error) {
  if (Error != MPI_SUCCESS)
    PMPI_Error_class(Error, &Error);
  return Error;
}

int test(const auto &C, MPI_Request *Request, int *IsDone, MPI_Status *Status) {
  Completions Step(1, Request);
  Status = Step.statuses(Status, MPI_STATUS_IGNORE);
  if (IsDone)
    *IsDone = 0;
  int Error = C(Request, IsDone, Status);
  if (IsDone && *IsDone)
    Step.add(0, *Status, Error);
  return Error;
}

/// The program may use the buffer once this has said that it is complete.
int getStatus(const auto &C, MPI_Request Request, int *IsDone,
              MPI_Status *Status) {
  return test([&](MPI_Request *, int *Flag,
                  MPI_Status *Into) { return C(Request, Flag, Into); },
              &Request, IsDone, Status);
}

int testAny(const auto &C, int Count, auto *Requests, int *Index, int *IsDone,
            MPI_Status *Status) {
  Completions Step(Count, Requests);
  Status = Step.statuses(Status, MPI_STATUS_IGNORE);
  if (Index)
    *Index = MPI_UNDEFINED;
  int Error = C(Count, Requests, Index, IsDone, Status);
  if (Index && *Index != MPI_UNDEFINED)
    Step.add(*Index, *Status, Error);
  return Error;
}

int testAll(const auto &C, int Count, auto *Requests, int *IsDone,
            MPI_Status *Statuses) {
  Completions Step(Count, Requests);
  Statuses = Step.statuses(Statuses, MPI_STATUSES_IGNORE);
  int Error = C(Count, Requests, IsDone, Statuses), Class = classOf(Error);
  if (Class == MPI_ERR_IN_STATUS || (Class == MPI_SUCCESS && *IsDone))
    for (int I = 0; I < Count; ++I)
      Step.add(I, Statuses[I], Class);
  return Error;
}

int testSome(const auto &C, int Count, auto *Requests, int *Done, int *Indices,
             MPI_Status *Statuses) {
  Completions Step(Count, Requests);
  Statuses = Step.statuses(Statuses, MPI_STATUSES_IGNORE);
  int Error = C(Count, Requests, Done, Indices, Statuses),
      Class = classOf(Error);
  if ((Class == MPI_SUCCESS || Class == MPI_ERR_IN_STATUS) &&
      *Done != MPI_UNDEFINED)
    for (int I = 0; I < *Done; ++I)
      Step.add(Indices[I], Statuses[I], Class);
  return Error;
}

int waitOne(const auto &, MPI_Request *Request, MPI_Status *Status) {
  return requests::wait(Request, Status);
}

int waitAny(const auto &, int Count, MPI_Request *Requests, int *Index,
            MPI_Status *Status) {
  return requests::poll([&](int *IsDone) {
    return testAny(PMPI_Testany, Count, Requests, Index, IsDone, Status);
  });
}

int waitAll(const auto &, int Count, MPI_Request *Requests,
            MPI_Status *Statuses) {
  return requests::poll([&](int *IsDone) {
    return testAll(PMPI_Testall, Count, Requests, IsDone, Statuses);
  });
}

int waitSome(const auto &, int Count, MPI_Request *Requests, int *Done,
             int *Indices, MPI_Status *Statuses) {
  return requests::poll([&](int *IsDone) {
    int Error =
        testSome(PMPI_Testsome, Count, Requests, Done, Indices, Statuses);
    *IsDone = Error == MPI_SUCCESS && *Done != 0;
    return Error;
  });
}

int start(const auto &C, MPI_Request *Request) {
  std::shared_ptr<Transfer> Known = find(Request);
  if (!Known || !Known->IsPersistent)
    return C(Request);
  Known->prepare();
  Lock Held;
  int Error = C(Request);
  if (Error != MPI_SUCCESS)
    return Error;
  // Open MPI changes the handle if a buffered send is still under way.
  registry().ByHandle.erase(Known->Request);
  enlist(Known, *Request);
  activate(*Known);
  return Error;
}

/// The library has to know the order of the starts, which MPI leaves open.
int startAll(const auto &C, int Count, MPI_Request *Requests) {
  if (Count <= 0 || !Requests)
    return C(Count, Requests);
  int Error = MPI_SUCCESS;
  for (int I = 0; I < Count && Error == MPI_SUCCESS; ++I)
    Error = start(PMPI_Start, &Requests[I]);
  return Error;
}

int cancel(const auto &C, MPI_Request *Request) {
  Lock Held;
  if (std::shared_ptr<Transfer> Known = find(Request))
    Known->MayBeCancelled = true;
  return C(Request);
}

int freeRequest(const auto &, MPI_Request *Request) {
  return requests::release(Request);
}

/// A barrier can tell the program that a freed receive is complete.
int barrier(const auto &C, MPI_Comm Handle) {
  int Error = C(Handle);
  Lock Held;
  requests::finishFreed();
  return Error;
}

} // namespace

int requests::submit(const std::shared_ptr<Transfer> &New, bool IsPersistent,
                     MPI_Request *Request, const std::function<int()> &Create) {
  New->IsPersistent = IsPersistent;
  if (!IsPersistent)
    New->prepare();
  // Making a persistent collective may wait for the other ranks.
  std::optional<Lock> Held;
  if (!IsPersistent)
    Held.emplace();
  int Error = Create();
  if (Error != MPI_SUCCESS)
    return Error;
  Lock Enlisting;
  enlist(New, *Request);
  if (!IsPersistent)
    activate(*New);
  return Error;
}

int requests::wait(MPI_Request *Request, MPI_Status *Status) {
  return poll(
      [&](int *IsDone) { return test(PMPI_Test, Request, IsDone, Status); });
}

int requests::release(MPI_Request *Request) {
  Lock Held;
  std::shared_ptr<Transfer> Known = find(Request);
  if (Known)
    registry().ByHandle.erase(*Request);
  if (!Known || !Known->IsActive)
    return PMPI_Request_free(Request);
  registry().Freed.push_back(Known);
  *Request = MPI_REQUEST_NULL;
  finishFreed();
  return MPI_SUCCESS;
}

void requests::finishFreed() {
  // A callback of the program's may come back here.
  std::list<std::shared_ptr<Transfer>> Waiting;
  Waiting.swap(registry().Freed);
  Waiting.remove_if([](const std::shared_ptr<Transfer> &Each) {
    int IsDone = 0;
    MPI_Status Status{};
    int Error = PMPI_Test(&Each->Request, &IsDone, &Status);
    if (!IsDone)
      return false;
    Each->Ended = {Status, Error};
    finishIfActive(*Each);
    if (Each->Request != MPI_REQUEST_NULL)
      PMPI_Request_free(&Each->Request);
    return true;
  });
  registry().Freed.splice(registry().Freed.begin(), Waiting);
}

} // namespace gputaint::mpi

MPI_CALL(MPI_Barrier, barrier)
MPI_CALL(MPI_Cancel, cancel)
MPI_CALL(MPI_Request_free, freeRequest)
MPI_CALL(MPI_Request_get_status, getStatus)
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
MPI_CALL(MPI_Request_get_status_all, testAll)
MPI_CALL(MPI_Request_get_status_any, testAny)
MPI_CALL(MPI_Request_get_status_some, testSome)
#endif
MPI_CALL(MPI_Start, start)
MPI_CALL(MPI_Startall, startAll)
MPI_CALL(MPI_Test, test)
MPI_CALL(MPI_Testall, testAll)
MPI_CALL(MPI_Testany, testAny)
MPI_CALL(MPI_Testsome, testSome)
MPI_CALL(MPI_Wait, waitOne)
MPI_CALL(MPI_Waitall, waitAll)
MPI_CALL(MPI_Waitany, waitAny)
MPI_CALL(MPI_Waitsome, waitSome)
