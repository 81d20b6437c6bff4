//===- StreamSet.cpp - Streams whose work finishes late -------------------===//

#include "emulator/device/StreamSet.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace gputaint::emu {

namespace {

constexpr std::chrono::milliseconds BackgroundDelay(20), SupervisorPeriod(10);
/// A thread that puts more operations than this into one stream has to wait for
/// half of them, which bounds the memory that they take.
constexpr size_t MaxBacklog = 1024;
/// The most background threads. An sm_90 runs this many grids at once.
constexpr unsigned MaxWorkers = 128;

bool areOrdered(const StreamSet::Stream &A, const StreamSet::Stream &B) {
  using enum StreamSet::Ordering;
  return A.Id == B.Id ||
         (A.Owner == B.Owner && A.Order != NonBlocking &&
          B.Order != NonBlocking && (A.Order == Legacy || B.Order == Legacy));
}

} // namespace

struct StreamSet::Operation {
  /// Drops the dependencies that are done, and returns whether none is left.
  bool isReady() {
    std::erase_if(After, [](const Ticket &T) { return T->State == Done; });
    return After.empty();
  }

  enum : uint8_t { Waiting, Running, Done } State = Waiting;
  StreamId In = 0;
  uint64_t Number = 0;
  std::function<void()> Run;
  std::vector<Ticket> After;
  /// The time of the submission, until it is replaced by that of the
  /// completion.
  Clock::time_point Time = Clock::now();
};

StreamSet::StreamId StreamSet::createStream(Stream New) {
  std::scoped_lock Lock(Mutex);
  New.Id = NextStream++;
  Streams[New.Id] = New;
  return New.Id;
}

StreamSet::Stream StreamSet::defaultStream(Context &Owner, uint64_t Thread) {
  std::scoped_lock Lock(Mutex);
  Stream &Found = DefaultStreams[{&Owner, Thread}];
  if (!Found.Owner)
    Found = {&Owner, Thread ? Ordering::Blocking : Ordering::Legacy, 0,
             NextStream++};
  return Found;
}

StreamSet::Stream StreamSet::legacyStream(Context &Owner) {
  return defaultStream(Owner, 0);
}

StreamSet::Stream StreamSet::perThreadStream(Context &Owner) {
  static std::atomic<uint64_t> Threads;
  thread_local const uint64_t Number = ++Threads;
  return defaultStream(Owner, Number);
}

std::optional<StreamSet::Stream> StreamSet::findStream(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  auto Found = Streams.find(Id);
  return Found == Streams.end() ? std::nullopt : std::optional(Found->second);
}

void StreamSet::destroyStream(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  Streams.erase(Id);
}

void StreamSet::destroyStreams(const Context &Owner) {
  std::scoped_lock Lock(Mutex);
  auto IsOwned = [&](const auto &Entry) {
    return Entry.second.Owner == &Owner;
  };
  std::erase_if(Streams, IsOwned);
  std::erase_if(DefaultStreams, IsOwned);
}

StreamSet::Ticket StreamSet::submit(const Stream &In, std::function<void()> Run,
                                    const Ticket &After) {
  auto Op = std::make_shared<Operation>();
  Op->In = In.Id;
  Op->Run = std::move(Run);
  if (After)
    Op->After.push_back(After);

  std::unique_lock Lock(Mutex);
  Op->Number = ++Submitted;
  for (const auto &[Id, Other] : Backlogs)
    if (areOrdered(In, Other.Of))
      Op->After.push_back(Other.Operations.back());
  Backlog &Pending = Backlogs[In.Id];
  Pending.Of = In;
  Pending.Operations.push_back(Op);

  if (!std::exchange(Supervised, true))
    std::thread([this] { supervise(); }).detach();
  if (Pending.Operations.size() > MaxBacklog)
    complete(Lock, Ticket(Pending.Operations[MaxBacklog / 2]));
  return Op;
}

StreamSet::Ticket StreamSet::last(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  auto Found = Backlogs.find(Id);
  return Found == Backlogs.end() ? nullptr : Found->second.Operations.back();
}

bool StreamSet::isDone(const Ticket &Op) {
  std::scoped_lock Lock(Mutex);
  return !Op || Op->State == Operation::Done;
}

StreamSet::Clock::time_point StreamSet::finishTime(const Ticket &Op) {
  std::scoped_lock Lock(Mutex);
  return Op->Time;
}

void StreamSet::wait(const Ticket &Op) {
  std::unique_lock Lock(Mutex);
  if (Op)
    complete(Lock, Op);
}

void StreamSet::waitForAll(const Context &Owner, const Stream *Except) {
  std::unique_lock Lock(Mutex);
  std::vector<Ticket> All;
  for (const auto &[Id, Each] : Backlogs)
    if (Each.Of.Owner == &Owner && (!Except || Id != Except->Id))
      All.insert(All.end(), Each.Operations.begin(), Each.Operations.end());
  std::ranges::sort(All, {}, &Operation::Number);
  for (const Ticket &Op : All)
    complete(Lock, Op);
}

void StreamSet::complete(std::unique_lock<std::mutex> &Lock,
                         const Ticket &Goal) {
  for (std::vector Path{Goal}; !Path.empty();) {
    Ticket Op = Path.back();
    Finished.wait(Lock, [&] { return Op->State != Operation::Running; });
    if (!Op->isReady()) {
      Path.push_back(Op->After.back());
      continue;
    }
    Path.pop_back();
    if (Op->State == Operation::Done)
      continue;
    Op->State = Operation::Running;
    Lock.unlock();
    if (Op->Run)
      std::exchange(Op->Run, nullptr)();
    Lock.lock();
    Op->State = Operation::Done;
    Op->Time = Clock::now();
    std::deque<Ticket> &Rest = Backlogs[Op->In].Operations;
    Rest.pop_front();
    if (Rest.empty())
      Backlogs.erase(Op->In);
    Finished.notify_all();
  }
}

/// Returns the oldest operation that the background should start, or null.
StreamSet::Ticket StreamSet::findOverdue() {
  Ticket Oldest;
  Clock::time_point Deadline = Clock::now() - BackgroundDelay;
  for (const auto &[Id, Each] : Backlogs) {
    const Ticket &Op = Each.Operations.front();
    if (Op->State == Operation::Waiting && Op->Time <= Deadline &&
        (!Oldest || Op->Number < Oldest->Number) && Op->isReady())
      Oldest = Op;
  }
  return Stopped ? nullptr : Oldest;
}

/// The body of the thread that starts background workers. Work that is overdue
/// but has not been started shows that all the workers are busy, so this then
/// adds one. The thread ends when all streams are idle.
void StreamSet::supervise() {
  std::unique_lock Lock(Mutex);
  while (!Stopped && !Backlogs.empty()) {
    if (Workers < MaxWorkers && findOverdue()) {
      ++Workers;
      std::thread([this] { runOverdue(); }).detach();
    }
    Lock.unlock();
    std::this_thread::sleep_for(SupervisorPeriod);
    Lock.lock();
  }
  Supervised = false;
}

void StreamSet::runOverdue() {
  std::unique_lock Lock(Mutex);
  while (Ticket Op = findOverdue())
    complete(Lock, Op);
  --Workers;
}

void StreamSet::stopBackground() {
  std::scoped_lock Lock(Mutex);
  Stopped = true;
}

} // namespace gputaint::emu
