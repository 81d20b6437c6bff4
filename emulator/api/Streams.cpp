//===- Streams.cpp - Streams, events and synchronisation ------------------===//

#include "emulator/api/Call.h"

using namespace gputaint::emu;

namespace {

/// Each event's latest recording, which is null before the first.
struct EventTable {
  std::mutex Mutex;
  std::map<GPU(Event_t), Queue::Ticket> Events;
  uint64_t Next = 1;
};

EventTable &events() {
  static auto *const Table = new EventTable;
  return *Table;
}

Status withEvent(GPU(Event_t) Event,
                 llvm::function_ref<Status(Device &, Queue::Ticket)> Body) {
  return call([&](Device &D) {
    std::unique_lock Lock(events().Mutex);
    auto Found = events().Events.find(Event);
    if (Found == events().Events.end())
      return GPU(ErrorInvalidResourceHandle);
    Queue::Ticket Recording = Found->second;
    Lock.unlock();
    return Body(D, Recording);
  });
}

Status waitFor(Device &D, const Queue::Ticket &Op) {
  D.Work.wait(Op);
  return stickyError(D);
}

Status query(Device &D, const Queue::Ticket &Op) {
  return D.Work.isDone(Op) ? stickyError(D) : GPU(ErrorNotReady);
}

} // namespace

EMULATOR_EXPORT Status GPU(DeviceSynchronize)() {
  return call([](Device &D) {
    D.Work.waitForAll();
    return stickyError(D);
  });
}

EMULATOR_EXPORT Status GPU(StreamCreateWithFlags)(GPU(Stream_t) * Out,
                                                  unsigned Flags) {
  return call([&](Device &D) {
    if (!Out || Flags > GPU(StreamNonBlocking))
      return GPU(ErrorInvalidValue);
    *Out = reinterpret_cast<GPU(Stream_t)>(
        D.Work.createStream(Flags == 0, CurrentDevice));
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamCreate)(GPU(Stream_t) * Out) {
  return GPU(StreamCreateWithFlags)(Out, 0);
}

EMULATOR_EXPORT Status GPU(StreamCreateWithPriority)(GPU(Stream_t) * Out,
                                                     unsigned Flags,
                                                     int /*Priority*/) {
  return GPU(StreamCreateWithFlags)(Out, Flags);
}

EMULATOR_EXPORT Status GPU(StreamDestroy)(GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Id == Queue::LegacyStream || Stream == GPU(StreamPerThread))
      return GPU(ErrorInvalidResourceHandle);
    D.Work.destroyStream(Id);
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamGetFlags)(GPU(Stream_t) Stream,
                                           unsigned *Flags) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    return give(Flags, D.Work.isBlocking(Id) ? 0 : GPU(StreamNonBlocking));
  });
}

EMULATOR_EXPORT Status GPU(StreamSynchronize)(GPU(Stream_t) Stream) {
  return call(Stream, [](Device &D, Queue::StreamId Id) {
    return isCapturing(Id) ? GPU(ErrorStreamCaptureUnsupported)
                           : waitFor(D, D.Work.submit(Id, nullptr));
  });
}

EMULATOR_EXPORT Status GPU(StreamQuery)(GPU(Stream_t) Stream) {
  return call(Stream, [](Device &D, Queue::StreamId Id) {
    return query(D, D.Work.last(Id));
  });
}

EMULATOR_EXPORT Status GPU(StreamIsCapturing)(GPU(Stream_t) Stream,
                                              GPU(StreamCaptureStatus) *
                                                  Status) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return give(Status, isCapturing(Id) ? GPU(StreamCaptureStatusActive)
                                        : GPU(StreamCaptureStatusNone));
  });
}

EMULATOR_EXPORT Status GPU(StreamWaitEvent)(GPU(Stream_t) Stream,
                                            GPU(Event_t) Event,
                                            unsigned /*Flags*/) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return withEvent(Event, [&](Device &D, const Queue::Ticket &Recording) {
      if (!captureWait(Id, Event))
        D.Work.submit(Id, nullptr, Recording);
      return Success;
    });
  });
}

EMULATOR_EXPORT Status GPU(LaunchHostFunc)(GPU(Stream_t) Stream,
                                           GPU(HostFn_t) Function, void *Data) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (!Function)
      return GPU(ErrorInvalidValue);
    if (!capture(Id, [&] { return GPU(HostNodeParams){Function, Data}; }))
      D.submit(Id, [=] { Function(Data); });
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamAddCallback)(GPU(Stream_t) Stream,
                                              GPU(StreamCallback_t) Callback,
                                              void *Data, unsigned Flags) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (!Callback || Flags != 0)
      return GPU(ErrorInvalidValue);
    D.Work.submit(Id, [=, &D] { Callback(Stream, stickyError(D), Data); });
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(EventCreate)(GPU(Event_t) * Out) {
  return call([&](Device &) {
    if (!Out)
      return GPU(ErrorInvalidValue);
    std::scoped_lock Lock(events().Mutex);
    *Out = reinterpret_cast<GPU(Event_t)>(events().Next++);
    events().Events[*Out] = nullptr;
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(EventCreateWithFlags)(GPU(Event_t) * Out,
                                                 unsigned /*Flags*/) {
  return GPU(EventCreate)(Out);
}

EMULATOR_EXPORT Status GPU(EventDestroy)(GPU(Event_t) Event) {
  return withEvent(Event, [&](Device &, const Queue::Ticket &) {
    std::scoped_lock Lock(events().Mutex);
    events().Events.erase(Event);
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(EventRecord)(GPU(Event_t) Event,
                                        GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return withEvent(Event, [&](Device &D, const Queue::Ticket &) {
      if (captureRecord(Id, Event))
        return Success;
      Queue::Ticket Recording = D.Work.submit(Id, nullptr);
      std::scoped_lock Lock(events().Mutex);
      events().Events[Event] = Recording;
      return Success;
    });
  });
}

EMULATOR_EXPORT Status GPU(EventQuery)(GPU(Event_t) Event) {
  return withEvent(Event, query);
}

EMULATOR_EXPORT Status GPU(EventSynchronize)(GPU(Event_t) Event) {
  return withEvent(Event, waitFor);
}

EMULATOR_EXPORT Status GPU(EventElapsedTime)(float *Milliseconds,
                                             GPU(Event_t) Start,
                                             GPU(Event_t) End) {
  return withEvent(Start, [&](Device &, const Queue::Ticket &First) {
    return withEvent(End, [&](Device &D, const Queue::Ticket &Second) {
      if (!First || !Second)
        return GPU(ErrorInvalidResourceHandle);
      if (!D.Work.isDone(First) || !D.Work.isDone(Second))
        return GPU(ErrorNotReady);
      std::chrono::duration<float, std::milli> Elapsed =
          D.Work.finishTime(Second) - D.Work.finishTime(First);
      return give(Milliseconds, Elapsed.count());
    });
  });
}
