//===- Queries.cpp - Questions about the device, and hints ----------------===//
//
// The small calls that choose a device, report its limits and set up peer
// access. Those that only tune a real card succeed and change nothing.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

using namespace gputaint::emu;

/// The limit on the stack's size. Both vendors give it the number 0, but older
/// HIP headers have no name for it.
constexpr auto StackLimit = LimitKind(0);

EMULATOR_EXPORT Status GPU(GetDeviceCount)(int *Count) {
  return callWithoutContext(
      [&](Device &D) { return setOutput(Count, D.Settings.Devices); });
}
EMULATOR_EXPORT Status GPU(GetDevice)(int *Ordinal) {
  return callWithoutContext(
      [&](Device &) { return setOutput(Ordinal, currentDevice()); });
}

EMULATOR_EXPORT Status GPU(SetDevice)(int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    CurrentContext = &D.primaryContext(Ordinal);
    CurrentContext->useInRuntime();
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(DriverGetVersion)(int *Version) {
  return recordError(setOutput(Version, runtimeVersion()));
}

EMULATOR_EXPORT Status GPU(RuntimeGetVersion)(int *Version) {
  return recordError(setOutput(Version, runtimeVersion()));
}

EMULATOR_EXPORT Status GPU(DeviceGetStreamPriorityRange)(int *Least,
                                                         int *Greatest) {
  (void)setOutput(Least, LeastPriority);
  (void)setOutput(Greatest, GreatestPriority);
  return succeed();
}

EMULATOR_EXPORT Status GPU(SetDeviceFlags)(unsigned /*Flags*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(DeviceSetLimit)(LimitKind Limit, size_t Value) {
  return call([&](Device &) {
    if (Limit != StackLimit)
      return Success;
    if (Value > LocalBytesPerThread)
      return GPU(ErrorInvalidValue);
    CurrentContext->StackLimit = llvm::alignTo(Value, 16);
    return Success;
  });
}
EMULATOR_EXPORT Status GPU(DeviceGetLimit)(size_t *Out, LimitKind Limit) {
  if (Limit == StackLimit)
    return call([&](Device &) {
      return setOutput(Out, CurrentContext->StackLimit.load());
    });
  return succeedWith(Out,
                     Limit == GPU(LimitMallocHeapSize) ? 8 << 20 : 1 << 20);
}
EMULATOR_EXPORT Status GPU(DeviceCanAccessPeer)(int *Can, int Ordinal,
                                                int Peer) {
  return onDevice(std::max<unsigned>(Ordinal, Peer), [&](Device &D) {
    return setOutput(Can, D.Settings.Peers && Ordinal != Peer);
  });
}
EMULATOR_EXPORT Status GPU(DeviceGetP2PAttribute)(int *Out,
                                                  GPU(DeviceP2PAttr) /*Which*/,
                                                  int Ordinal, int Peer) {
  return GPU(DeviceCanAccessPeer)(Out, Ordinal, Peer);
}
EMULATOR_EXPORT Status GPU(DeviceEnablePeerAccess)(int Peer, unsigned Flags) {
  return onDevice(Peer, [&](Device &D) {
    if (!D.Settings.Peers || Peer == currentDevice() || Flags)
      return Flags ? GPU(ErrorInvalidValue) : GPU(ErrorInvalidDevice);
    return D.setPeerAccess(Peer, true) ? Success
                                       : GPU(ErrorPeerAccessAlreadyEnabled);
  });
}
EMULATOR_EXPORT Status GPU(DeviceDisablePeerAccess)(int Peer) {
  return onDevice(Peer, [&](Device &D) {
    return D.setPeerAccess(Peer, false) ? Success
                                        : GPU(ErrorPeerAccessNotEnabled);
  });
}
EMULATOR_EXPORT Status GPU(DeviceSetCacheConfig)(CacheKind /*Config*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(FuncSetCacheConfig)(const void * /*Kernel*/,
                                               CacheKind /*Config*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(StreamAttachMemAsync)(GPU(Stream_t) /*Stream*/,
                                                 void * /*Pointer*/,
                                                 size_t /*Size*/,
                                                 unsigned /*Flags*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(ProfilerStart)() { return succeed(); }
EMULATOR_EXPORT Status GPU(ProfilerStop)() { return succeed(); }

EMULATOR_EXPORT Status GPU(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(
    int *Blocks, const void *Kernel, int Threads, size_t DynamicShared,
    unsigned /*Flags*/) {
  GPU(FuncAttributes) Attributes;
  if (Status Error = GPU(FuncGetAttributes)(&Attributes, Kernel))
    return Error;
  if (Threads <= 0)
    return recordError(GPU(ErrorInvalidValue));
  size_t Shared = Attributes.sharedSizeBytes + DynamicShared + ReservedShared;
  return succeedWith(
      Blocks, std::min({BlocksPerProcessor, int(SharedPerProcessor / Shared),
                        ThreadsPerProcessor /
                            int(llvm::alignTo(Threads, warpSize()))}));
}

EMULATOR_EXPORT Status GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(
    int *Blocks, const void *Kernel, int Threads, size_t DynamicShared) {
  return GPU(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(
      Blocks, Kernel, Threads, DynamicShared, 0);
}
