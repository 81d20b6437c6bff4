//===- Captures.cpp - Stream capture, and what it forbids -----------------===//

#include "emulator/api/Captures.h"

#include <thread>

namespace gputaint::emu {

namespace {

using Mode = GPU(StreamCaptureMode);
constexpr Mode Global = GPU(StreamCaptureModeGlobal),
               Relaxed = GPU(StreamCaptureModeRelaxed);
constexpr Status Unsupported = GPU(ErrorStreamCaptureUnsupported),
                 Invalidated = GPU(ErrorStreamCaptureInvalidated),
                 Implicit = GPU(ErrorStreamCaptureImplicit);

thread_local Mode ThreadMode = Global;

struct Capture {
  uint64_t Id;
  Mode How;
  StreamSet::StreamId Origin;
  std::thread::id Thread = std::this_thread::get_id();
  std::unique_ptr<Graph> Into = std::make_unique<Graph>();
  bool IsValid = true;
};

/// The position of a stream, or of an event, in a capture.
struct Position {
  std::shared_ptr<Capture> In;
  StreamSet::Stream Of;
  /// The nodes on which the next node will depend.
  std::vector<NodeHandle> Last{};
};

/// All the captures of the process. The mutex guards their graphs too.
struct Table {
  Position *find(const StreamSet::Stream &In) {
    auto Found = Streams.find(In.Id);
    return Found == Streams.end() ? nullptr : &Found->second;
  }

  /// Invalidates the capture of each stream that passes \p Test. Returns
  /// \p Error if any stream did, and Success otherwise.
  Status invalidate(Status Error,
                    llvm::function_ref<bool(const Position &)> Test) {
    Status Result = Success;
    for (const auto &[Id, At] : Streams)
      if (Test(At)) {
        At.In->IsValid = false;
        Result = Error;
      }
    return Result;
  }

  void forget(const std::shared_ptr<Capture> &Done) {
    auto IsPart = [&](const auto &Entry) { return Entry.second.In == Done; };
    std::erase_if(Streams, IsPart);
    std::erase_if(Events, IsPart);
  }

  std::mutex Mutex;
  std::map<StreamSet::StreamId, Position> Streams;
  std::map<GPU(Event_t), Position> Events;
  uint64_t Begun = 0;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

Status invalidate(Status Error,
                  llvm::function_ref<bool(const Position &)> Test) {
  std::scoped_lock Lock(table().Mutex);
  return table().invalidate(Error, Test);
}

/// Returns whether \p In is a legacy stream whose work would have to wait for
/// the captured stream at \p At.
bool wouldDependOn(const StreamSet::Stream &In, const Position &At) {
  return In.Order == StreamSet::Ordering::Legacy && At.Of.Owner == In.Owner &&
         At.Of.Order == StreamSet::Ordering::Blocking;
}

/// Returns whether every stream that has forked from a capture has joined it
/// again: whether the stream at \p End depends on all their nodes.
bool isJoined(const Position &End) {
  std::set<const Graph::Node *> Reached;
  llvm::SmallVector<const Graph::Node *> Next;
  for (NodeHandle N : End.Last)
    Next.push_back(&nodeOf(N));
  while (!Next.empty()) {
    const Graph::Node *N = Next.back();
    Next.pop_back();
    if (Reached.insert(N).second)
      llvm::append_range(Next, N->After);
  }
  return llvm::all_of(table().Streams, [&](const auto &Entry) {
    return Entry.second.In != End.In ||
           llvm::all_of(Entry.second.Last, [&](NodeHandle N) {
             return Reached.contains(&nodeOf(N));
           });
  });
}

Status begin(const StreamSet::Stream &In, Mode How) {
  if (unsigned(How) > Relaxed)
    return GPU(ErrorInvalidValue);
  if (In.Order == StreamSet::Ordering::Legacy)
    return Unsupported;
  std::scoped_lock Lock(table().Mutex);
  if (table().find(In))
    return GPU(ErrorIllegalState);
  table().Streams[In.Id] = {
      std::make_shared<Capture>(Capture{++table().Begun, How, In.Id}), In};
  return Success;
}

Status end(const StreamSet::Stream &In, GPU(Graph_t) * Out) {
  (void)setOutput(Out, nullptr);
  std::scoped_lock Lock(table().Mutex);
  const Position *At = table().find(In);
  if (!At)
    return GPU(ErrorIllegalState);
  std::shared_ptr<Capture> Done = At->In;
  if (Done->Origin != In.Id) {
    Done->IsValid = false;
    return GPU(ErrorStreamCaptureUnmatched);
  }
  if (Done->How != Relaxed && Done->Thread != std::this_thread::get_id())
    return GPU(ErrorStreamCaptureWrongThread);
  bool Joined = isJoined(*At);
  table().forget(Done);
  if (!Done->IsValid)
    return Invalidated;
  if (!Joined)
    return GPU(ErrorStreamCaptureUnjoined);
  if (Out)
    *Out = newHandle<GPU(Graph_t)>(Done->Into.release());
  return Success;
}

} // namespace

Status checkSubmission(const StreamSet::Stream &In) {
  std::scoped_lock Lock(table().Mutex);
  if (const Position *At = table().find(In))
    return At->In->IsValid ? Success : Invalidated;
  return table().invalidate(
      Implicit, [&](const Position &At) { return wouldDependOn(In, At); });
}

Status checkUnsafeCall() {
  if (ThreadMode == Relaxed)
    return Success;
  return invalidate(Unsupported, [](const Position &At) {
    return At.In->Thread == std::this_thread::get_id()
               ? At.In->How != Relaxed
               : At.In->How == Global && ThreadMode == Global;
  });
}

Status checkUncaptured(const StreamSet::Stream &In) {
  return invalidate(Unsupported,
                    [&](const Position &At) { return At.Of.Id == In.Id; });
}

Status checkWait(const StreamSet::Stream &In) {
  if (Status Error = checkUncaptured(In))
    return Error;
  Status Error = checkSubmission(In);
  return Error ? Error : checkUnsafeCall();
}

Status checkSynchronousTransfer(const StreamSet::Stream &In) {
  return WaitsInvalidateAllCaptures
             ? invalidate(Implicit, [](const Position &) { return true; })
             : checkWait(In);
}

Status checkWait(const Context &C) {
  Status Error = invalidate(Unsupported, [&](const Position &At) {
    return WaitsInvalidateAllCaptures || At.Of.Owner == &C;
  });
  return Error ? Error : checkUnsafeCall();
}

Status checkWait(GPU(Event_t) Event) {
  std::unique_lock Lock(table().Mutex);
  if (auto Found = table().Events.find(Event); Found != table().Events.end()) {
    Found->second.In->IsValid = false;
    return GPU(ErrorCapturedEvent);
  }
  Lock.unlock();
  return checkUnsafeCall();
}

bool isCapturing(const StreamSet::Stream &In) {
  std::scoped_lock Lock(table().Mutex);
  return table().find(In) != nullptr;
}

bool capture(const StreamSet::Stream &In,
             llvm::function_ref<NodeAction()> Make) {
  if (!isCapturing(In))
    return false;
  NodeAction Action = Make();
  std::scoped_lock Lock(table().Mutex);
  Position *At = table().find(In);
  if (!At)
    return false;
  Graph &Into = *At->In->Into;
  Graph::Node &New =
      Into.Nodes.emplace_back(Graph::Node{&Into, std::move(Action), {}});
  for (NodeHandle Earlier : At->Last)
    New.After.push_back(&nodeOf(Earlier));
  At->Last = {handleOf(New)};
  return true;
}

bool captureRecord(const StreamSet::Stream &In, GPU(Event_t) Event) {
  std::scoped_lock Lock(table().Mutex);
  table().Events.erase(Event);
  const Position *At = table().find(In);
  if (At)
    table().Events[Event] = *At;
  return At != nullptr;
}

std::optional<Status> captureWait(const StreamSet::Stream &In,
                                  GPU(Event_t) Event, bool IsOutside) {
  std::scoped_lock Lock(table().Mutex);
  Position *At = table().find(In);
  auto Found = table().Events.find(Event);
  if (Found == table().Events.end()) {
    if (!At)
      return std::nullopt;
    At->In->IsValid &= !IsOutside;
    return IsOutside ? GPU(ErrorStreamCaptureIsolation) : Success;
  }
  const Position &Recorded = Found->second;
  if (In.Order == StreamSet::Ordering::Legacy) {
    Recorded.In->IsValid = false;
    return Implicit;
  }
  if (At && At->In != Recorded.In) {
    At->In->IsValid = Recorded.In->IsValid = false;
    return GPU(ErrorStreamCaptureMerge);
  }
  if (!At)
    At = &(table().Streams[In.Id] = {Recorded.In, In});
  for (NodeHandle N : Recorded.Last)
    if (!llvm::is_contained(At->Last, N))
      At->Last.push_back(N);
  return Success;
}

void dropCaptures(const Context &C) {
  std::scoped_lock Lock(table().Mutex);
  for (const auto &[Id, At] : std::map(table().Streams))
    if (At.Of.Owner == &C)
      table().forget(At.In);
}

void dropCapture(const StreamSet::Stream &In) {
  std::scoped_lock Lock(table().Mutex);
  const Position *At = table().find(In);
  if (At && At->In->Origin == In.Id)
    table().forget(std::shared_ptr(At->In));
  table().Streams.erase(In.Id);
}

Status describeCapture(GPU(Stream_t) Stream, GPU(StreamCaptureStatus) * State,
                       unsigned long long *Id, GPU(Graph_t) * Into,
                       const NodeHandle **Last, size_t *Count) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    std::scoped_lock Lock(table().Mutex);
    // Asking about the legacy stream fails, but invalidates nothing.
    if (llvm::any_of(table().Streams, [&](const auto &Entry) {
          return wouldDependOn(In, Entry.second);
        }))
      return Implicit;
    const Position *At = table().find(In);
    if (!At || !At->In->IsValid)
      return setOutput(State, At ? GPU(StreamCaptureStatusInvalidated)
                                 : GPU(StreamCaptureStatusNone));
    (void)setOutput(Id, At->In->Id);
    (void)setOutput(Into, reinterpret_cast<GPU(Graph_t)>(At->In->Into.get()));
    (void)setOutput(Last, At->Last.data());
    (void)setOutput(Count, At->Last.size());
    return setOutput(State, GPU(StreamCaptureStatusActive));
  });
}

} // namespace gputaint::emu

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(StreamBeginCapture)(GPU(Stream_t) Stream, Mode How) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return begin(In, How);
  });
}

EMULATOR_EXPORT Status GPU(StreamEndCapture)(GPU(Stream_t) Stream,
                                             GPU(Graph_t) * Out) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return end(In, Out);
  });
}

EMULATOR_EXPORT Status GPU(StreamIsCapturing)(GPU(Stream_t) Stream,
                                              GPU(StreamCaptureStatus) *
                                                  State) {
  return describeCapture(Stream, State, nullptr, nullptr, nullptr, nullptr);
}

EMULATOR_EXPORT Status GPU(ThreadExchangeStreamCaptureMode)(Mode *How) {
  return callWithoutContext([&](Device &) {
    if (!How || unsigned(*How) > Relaxed)
      return GPU(ErrorInvalidValue);
    std::swap(*How, ThreadMode);
    return Success;
  });
}
