//===- Streams.cpp - Streams, events and synchronisation ------------------===//

#include "emulator/cuda/Call.h"

using namespace gputaint::emu;

namespace {

/// Each event's latest recording, which is null before the first.
struct EventTable {
  std::mutex Mutex;
  std::map<cudaEvent_t, Queue::Ticket> Events;
  uint64_t Next = 1;
};

EventTable &events() {
  static auto *const Table = new EventTable;
  return *Table;
}

cudaError_t
withEvent(cudaEvent_t Event,
          llvm::function_ref<cudaError_t(Device &, Queue::Ticket)> Body) {
  return call([&](Device &D) {
    std::unique_lock Lock(events().Mutex);
    auto Found = events().Events.find(Event);
    if (Found == events().Events.end())
      return cudaErrorInvalidResourceHandle;
    Queue::Ticket Recording = Found->second;
    Lock.unlock();
    return Body(D, Recording);
  });
}

cudaError_t waitFor(Device &D, const Queue::Ticket &Op) {
  D.Work.wait(Op);
  return stickyError(D);
}

cudaError_t query(Device &D, const Queue::Ticket &Op) {
  return D.Work.isDone(Op) ? stickyError(D) : cudaErrorNotReady;
}

} // namespace

cudaError_t cudaDeviceSynchronize() {
  return call([](Device &D) {
    D.Work.waitForAll();
    return stickyError(D);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Out, unsigned Flags) {
  return call([&](Device &D) {
    if (!Out || Flags > cudaStreamNonBlocking)
      return cudaErrorInvalidValue;
    *Out = reinterpret_cast<cudaStream_t>(D.Work.createStream(Flags == 0));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t *Out) {
  return cudaStreamCreateWithFlags(Out, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Out, unsigned Flags,
                                         int /*Priority*/) {
  return cudaStreamCreateWithFlags(Out, Flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t Stream) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Id == Queue::LegacyStream || Stream == cudaStreamPerThread)
      return cudaErrorInvalidResourceHandle;
    D.Work.destroyStream(Id);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t Stream, unsigned *Flags) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    return give(Flags, D.Work.isBlocking(Id) ? 0 : cudaStreamNonBlocking);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t Stream) {
  return call(Stream, [](Device &D, Queue::StreamId Id) {
    return waitFor(D, D.Work.submit(Id, nullptr));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t Stream) {
  return call(Stream, [](Device &D, Queue::StreamId Id) {
    return query(D, D.Work.last(Id));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t Stream,
                                  cudaStreamCaptureStatus *Status) {
  return call(Stream, [&](Device &, Queue::StreamId) {
    return give(Status, cudaStreamCaptureStatusNone);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t Stream, cudaEvent_t Event,
                                unsigned /*Flags*/) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return withEvent(Event, [&](Device &D, const Queue::Ticket &Recording) {
      D.Work.submit(Id, nullptr, Recording);
      return cudaSuccess;
    });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t Stream, cudaHostFn_t Function,
                               void *Data) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (!Function)
      return cudaErrorInvalidValue;
    D.submit(Id, [=] { Function(Data); });
    return cudaSuccess;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t Stream,
                                  cudaStreamCallback_t Callback, void *Data,
                                  unsigned Flags) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (!Callback || Flags != 0)
      return cudaErrorInvalidValue;
    D.Work.submit(Id, [=, &D] { Callback(Stream, stickyError(D), Data); });
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *Out) {
  return call([&](Device &) {
    if (!Out)
      return cudaErrorInvalidValue;
    std::scoped_lock Lock(events().Mutex);
    *Out = reinterpret_cast<cudaEvent_t>(events().Next++);
    events().Events[*Out] = nullptr;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Out, unsigned /*Flags*/) {
  return cudaEventCreate(Out);
}

cudaError_t cudaEventDestroy(cudaEvent_t Event) {
  return withEvent(Event, [&](Device &, const Queue::Ticket &) {
    std::scoped_lock Lock(events().Mutex);
    events().Events.erase(Event);
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t Event, cudaStream_t Stream) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return withEvent(Event, [&](Device &D, const Queue::Ticket &) {
      Queue::Ticket Recording = D.Work.submit(Id, nullptr);
      std::scoped_lock Lock(events().Mutex);
      events().Events[Event] = Recording;
      return cudaSuccess;
    });
  });
}

cudaError_t cudaEventQuery(cudaEvent_t Event) {
  return withEvent(Event, query);
}

cudaError_t cudaEventSynchronize(cudaEvent_t Event) {
  return withEvent(Event, waitFor);
}

cudaError_t cudaEventElapsedTime(float *Milliseconds, cudaEvent_t Start,
                                 cudaEvent_t End) {
  return withEvent(Start, [&](Device &, const Queue::Ticket &First) {
    return withEvent(End, [&](Device &D, const Queue::Ticket &Second) {
      if (!First || !Second)
        return cudaErrorInvalidResourceHandle;
      if (!D.Work.isDone(First) || !D.Work.isDone(Second))
        return cudaErrorNotReady;
      std::chrono::duration<float, std::milli> Elapsed =
          D.Work.finishTime(Second) - D.Work.finishTime(First);
      return give(Milliseconds, Elapsed.count());
    });
  });
}
