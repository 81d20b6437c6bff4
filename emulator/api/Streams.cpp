//===- Streams.cpp - Streams and synchronisation --------------------------===//
//
// These calls create streams, wait for them, and put host functions into them.
// device/StreamSet.h decides when their work runs. Each wait first checks that
// no capture forbids it.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(DeviceSynchronize)() {
  return call([](Device &D) {
    Context &C = *CurrentContext;
    if (Status Error = checkWait(C))
      return Error;
    D.Streams.waitForAll(C);
    return stickyError(C);
  });
}

EMULATOR_EXPORT Status GPU(StreamCreateWithPriority)(GPU(Stream_t) * Out,
                                                     unsigned Flags,
                                                     int Priority) {
  return call([&](Device &D) {
    if (!Out || Flags > GPU(StreamNonBlocking))
      return GPU(ErrorInvalidValue);
    *Out = reinterpret_cast<GPU(Stream_t)>(D.Streams.createStream(
        {CurrentContext,
         Flags ? StreamSet::Ordering::NonBlocking
               : StreamSet::Ordering::Blocking,
         std::clamp(Priority, GreatestPriority, LeastPriority)}));
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamCreateWithFlags)(GPU(Stream_t) * Out,
                                                  unsigned Flags) {
  return GPU(StreamCreateWithPriority)(Out, Flags, 0);
}

EMULATOR_EXPORT Status GPU(StreamCreate)(GPU(Stream_t) * Out) {
  return GPU(StreamCreateWithFlags)(Out, 0);
}

EMULATOR_EXPORT Status GPU(StreamDestroy)(GPU(Stream_t) Stream) {
  return withStream(Stream, [&](Device &D, const StreamSet::Stream &In) {
    // A default stream cannot be destroyed. It is the only kind whose handle
    // differs from its identifier.
    if (In.Id != addressOf(Stream))
      return GPU(ErrorInvalidResourceHandle);
    dropCapture(In);
    D.Streams.destroyStream(In.Id);
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamGetFlags)(GPU(Stream_t) Stream,
                                           unsigned *Flags) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return setOutput(Flags, In.Order == StreamSet::Ordering::NonBlocking
                                ? GPU(StreamNonBlocking)
                                : 0);
  });
}

EMULATOR_EXPORT Status GPU(StreamGetPriority)(GPU(Stream_t) Stream,
                                              int *Priority) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return setOutput(Priority, In.Priority);
  });
}

EMULATOR_EXPORT Status GPU(StreamGetDevice)(GPU(Stream_t) Stream,
                                            int *Ordinal) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return setOutput(Ordinal, In.Owner->Ordinal);
  });
}

EMULATOR_EXPORT Status GPU(StreamSynchronize)(GPU(Stream_t) Stream) {
  return withStream(Stream, [](Device &D, const StreamSet::Stream &In) {
    Status Error = checkWait(In);
    return Error ? Error : waitFor(D, D.Streams.submit(In, nullptr), *In.Owner);
  });
}

EMULATOR_EXPORT Status GPU(StreamQuery)(GPU(Stream_t) Stream) {
  return withStream(Stream, [](Device &D, const StreamSet::Stream &In) {
    if (Status Error = checkWait(In))
      return Error;
    return D.Streams.last(In.Id) ? GPU(ErrorNotReady) : stickyError(*In.Owner);
  });
}

EMULATOR_EXPORT Status GPU(LaunchHostFunc)(GPU(Stream_t) Stream,
                                           GPU(HostFn_t) Function, void *Data) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    if (!Function)
      return GPU(ErrorInvalidValue);
    if (!capture(In, [&] { return GPU(HostNodeParams){Function, Data}; }))
      D.submit(In, [=] { Function(Data); });
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(StreamAddCallback)(GPU(Stream_t) Stream,
                                              GPU(StreamCallback_t) Callback,
                                              void *Data, unsigned Flags) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    if (!Callback || Flags != 0)
      return GPU(ErrorInvalidValue);
    if (Status Error = checkUncaptured(In))
      return Error;
    D.Streams.submit(In,
                     [=] { Callback(Stream, stickyError(*In.Owner), Data); });
    return Success;
  });
}
