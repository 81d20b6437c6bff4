//===- Events.cpp - Events that mark a point in a stream ------------------===//
//
// Recording an event puts an empty operation into the stream. Waiting for the
// event, asking about it and timing it all use that operation's ticket.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

using namespace gputaint::emu;

namespace {

struct EventState {
  const Context *Owner;
  uint32_t Generation;
  /// The operation of the latest recording, or null if there has been none.
  StreamSet::Ticket Recording{};
};

struct EventTable {
  std::mutex Mutex;
  std::map<GPU(Event_t), EventState> Events;
  uint64_t Next = 1;
};

EventTable &events() {
  static auto *const Table = new EventTable;
  return *Table;
}

Status
withEvent(GPU(Event_t) Event,
          llvm::function_ref<Status(Device &, const EventState &)> Body) {
  return call([&](Device &D) {
    std::unique_lock Lock(events().Mutex);
    auto Found = events().Events.find(Event);
    if (Found == events().Events.end())
      return GPU(ErrorInvalidResourceHandle);
    EventState State = Found->second;
    Lock.unlock();
    if (EventsKeepToContext && State.Generation != State.Owner->Generation)
      return GPU(ErrorContextIsDestroyed);
    return Body(D, State);
  });
}

} // namespace

EMULATOR_EXPORT Status GPU(EventCreate)(GPU(Event_t) * Out) {
  return call([&](Device &) {
    if (!Out)
      return GPU(ErrorInvalidValue);
    std::scoped_lock Lock(events().Mutex);
    *Out = reinterpret_cast<GPU(Event_t)>(events().Next++);
    events().Events[*Out] = {CurrentContext, CurrentContext->Generation};
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(EventCreateWithFlags)(GPU(Event_t) * Out,
                                                 unsigned /*Flags*/) {
  return GPU(EventCreate)(Out);
}

EMULATOR_EXPORT Status GPU(EventDestroy)(GPU(Event_t) Event) {
  return withEvent(Event, [&](Device &, const EventState &) {
    std::scoped_lock Lock(events().Mutex);
    events().Events.erase(Event);
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(EventRecord)(GPU(Event_t) Event,
                                        GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &, const StreamSet::Stream &In) {
    return withEvent(Event, [&](Device &D, const EventState &State) {
      if (EventsKeepToContext && State.Owner != In.Owner)
        return GPU(ErrorInvalidResourceHandle);
      if (captureRecord(In, Event))
        return Success;
      StreamSet::Ticket Recording = D.Streams.submit(In, nullptr);
      std::scoped_lock Lock(events().Mutex);
      if (auto Found = events().Events.find(Event);
          Found != events().Events.end())
        Found->second.Recording = Recording;
      return Success;
    });
  });
}

EMULATOR_EXPORT Status GPU(StreamWaitEvent)(GPU(Stream_t) Stream,
                                            GPU(Event_t) Event,
                                            unsigned Flags) {
  return call(Stream, [&](Device &, const StreamSet::Stream &In) {
    return withEvent(Event, [&](Device &D, const EventState &State) {
      // The flag asks for a node that waits for the event at each replay, which
      // the emulator's graphs do not have.
      if (Flags != 0 && isCapturing(In))
        return GPU(ErrorNotSupported);
      if (std::optional<Status> Captured =
              captureWait(In, Event, State.Recording != nullptr))
        return *Captured;
      D.Streams.submit(In, nullptr, State.Recording);
      return Success;
    });
  });
}

EMULATOR_EXPORT Status GPU(EventQuery)(GPU(Event_t) Event) {
  return withEvent(Event, [&](Device &D, const EventState &State) {
    if (Status Error = checkWait(Event))
      return Error;
    return D.Streams.isDone(State.Recording) ? stickyError(*State.Owner)
                                             : GPU(ErrorNotReady);
  });
}

EMULATOR_EXPORT Status GPU(EventSynchronize)(GPU(Event_t) Event) {
  return withEvent(Event, [&](Device &D, const EventState &State) {
    Status Error = checkWait(Event);
    return Error ? Error : waitFor(D, State.Recording, *State.Owner);
  });
}

EMULATOR_EXPORT Status GPU(EventElapsedTime)(float *Milliseconds,
                                             GPU(Event_t) Start,
                                             GPU(Event_t) End) {
  return withEvent(Start, [&](Device &, const EventState &First) {
    return withEvent(End, [&](Device &D, const EventState &Second) {
      if (!First.Recording || !Second.Recording)
        return GPU(ErrorInvalidResourceHandle);
      if (!D.Streams.isDone(First.Recording) ||
          !D.Streams.isDone(Second.Recording))
        return GPU(ErrorNotReady);
      std::chrono::duration<float, std::milli> Elapsed =
          D.Streams.finishTime(Second.Recording) -
          D.Streams.finishTime(First.Recording);
      return setOutput(Milliseconds, Elapsed.count());
    });
  });
}
