//===- Queue.cpp - Streams whose work finishes late -----------------------===//

#include "emulator/device/Queue.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace gputaint::emu {

namespace {

constexpr std::chrono::milliseconds BackgroundDelay(20);
constexpr size_t MaxPending = 1024;

} // namespace

struct Queue::Operation {
  enum : uint8_t { Waiting, Running, Done } State = Waiting;
  std::function<void()> Run;
  std::vector<Ticket> After;
  /// Of submission, and later of completion.
  Clock::time_point Time = Clock::now();
};

Queue::Queue() { Streams[LegacyStream] = {}; }

Queue::StreamId Queue::createStream(bool Blocking, std::optional<int> Owner) {
  std::scoped_lock Lock(Mutex);
  Streams[NextStream] = {Blocking, nullptr, Owner};
  return NextStream++;
}

std::optional<int> Queue::ownerOf(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  auto Found = Streams.find(Id);
  return Found == Streams.end() ? std::nullopt : Found->second.Owner;
}

void Queue::destroyStream(StreamId Id) {
  wait(last(Id));
  std::scoped_lock Lock(Mutex);
  Streams.erase(Id);
}

bool Queue::hasStream(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  return Streams.contains(Id);
}

bool Queue::isBlocking(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  return Streams[Id].Blocking;
}

Queue::Ticket Queue::submit(StreamId Id, std::function<void()> Run,
                            const Ticket &After) {
  auto Op = std::make_shared<Operation>();
  Op->Run = std::move(Run);
  auto DependOn = [&](const Ticket &Other) {
    if (Other && Other->State != Operation::Done)
      Op->After.push_back(Other);
  };

  std::unique_lock Lock(Mutex);
  Stream &Own = Streams[Id];
  DependOn(After);
  DependOn(Own.Last);
  if (Id == LegacyStream) {
    for (const auto &[OtherId, Other] : Streams)
      if (Other.Blocking && OtherId != Id)
        DependOn(Other.Last);
  } else if (Own.Blocking) {
    DependOn(Streams[LegacyStream].Last);
  }
  Own.Last = Op;
  Pending.push_back(Op);

  if (!std::exchange(BackgroundRunning, true))
    std::thread([this] { runBackground(); }).detach();
  if (Pending.size() > MaxPending) {
    std::erase_if(Pending,
                  [](const Ticket &T) { return T->State == Operation::Done; });
    if (Pending.size() > MaxPending / 2)
      complete(Lock, Ticket(Pending[Pending.size() / 2]));
  }
  return Op;
}

Queue::Ticket Queue::last(StreamId Id) {
  std::scoped_lock Lock(Mutex);
  return Streams[Id].Last;
}

bool Queue::isDone(const Ticket &Op) {
  std::scoped_lock Lock(Mutex);
  return !Op || Op->State == Operation::Done;
}

Queue::Clock::time_point Queue::finishTime(const Ticket &Op) {
  std::scoped_lock Lock(Mutex);
  return Op->Time;
}

void Queue::wait(const Ticket &Op) {
  std::unique_lock Lock(Mutex);
  if (Op)
    complete(Lock, Op);
}

void Queue::waitForAll() {
  std::unique_lock Lock(Mutex);
  for (const Ticket &Op : std::deque(Pending))
    complete(Lock, Op);
}

void Queue::complete(std::unique_lock<std::mutex> &Lock, const Ticket &Goal) {
  for (std::vector Path{Goal}; !Path.empty();) {
    Ticket Op = Path.back();
    Finished.wait(Lock, [&] { return Op->State != Operation::Running; });
    std::erase_if(Op->After,
                  [](const Ticket &T) { return T->State == Operation::Done; });
    if (!Op->After.empty()) {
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
    Finished.notify_all();
  }
  while (!Pending.empty() && Pending.front()->State == Operation::Done)
    Pending.pop_front();
}

void Queue::runBackground() {
  std::unique_lock Lock(Mutex);
  while (!Stopped && !Pending.empty()) {
    Ticket Oldest = Pending.front();
    if (Oldest->State == Operation::Done ||
        Clock::now() - Oldest->Time >= BackgroundDelay) {
      complete(Lock, Oldest);
    } else {
      Lock.unlock();
      std::this_thread::sleep_for(BackgroundDelay);
      Lock.lock();
    }
  }
  BackgroundRunning = false;
}

void Queue::stopBackground() {
  std::scoped_lock Lock(Mutex);
  Stopped = true;
}

} // namespace gputaint::emu
