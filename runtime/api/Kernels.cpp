//===- Kernels.cpp - Registration, launches and synchronisation -----------===//

#include "runtime/api/Calls.h"

using namespace gputaint::api;
using gputaint::Tracker;

void **GPU_PRIVATE(RegisterFatBinary)(const void *Wrapper) {
  void **Handle = REAL_PRIVATE(RegisterFatBinary)(Wrapper);
  Tracker::get().moduleLoaded(static_cast<void *>(Handle));
  return Handle;
}

void GPU_PRIVATE(UnregisterFatBinary)(void **Handle) {
  Tracker::get().moduleUnloading(static_cast<void *>(Handle));
  REAL_PRIVATE(UnregisterFatBinary)(Handle);
}

void GPU_PRIVATE(RegisterFunction)(void **Handle, const void *Stub,
                                   const char *DeviceFunction, const char *Name,
                                   int ThreadLimit, void *Thread, void *Block,
                                   void *BlockSize, void *GridSize,
                                   void *WarpSize) {
  REAL_PRIVATE(RegisterFunction)(Handle, Stub, DeviceFunction, Name,
                                 ThreadLimit, Thread, Block, BlockSize,
                                 GridSize, WarpSize);
  Tracker::get().kernelRegistered(static_cast<void *>(Handle), Stub, Name);
}

void GPU_PRIVATE(RegisterVar)(void **Handle, const void *Key,
                              const char *DeviceAddress, const char *Name,
                              int External, size_t Size, int Constant,
                              int Global) {
  REAL_PRIVATE(RegisterVar)(Handle, Key, DeviceAddress, Name, External, Size,
                            Constant, Global);
  Tracker::get().variableRegistered(static_cast<void *>(Handle), Key, Name);
}

/// abi::RegisterSymbol.
extern "C" __attribute__((visibility("default"))) void
__gputaint_register(void **Handle, uint32_t Mode, uint32_t Version) {
  auto [Key, Name, Size] = Tracker::get().moduleInstrumented(
      static_cast<void *>(Handle), Mode, Version);
  if (Key)
    REAL_PRIVATE(RegisterVar)(Handle, Key, Name, Name, 0, Size, 0, 0);
}

namespace {

/// Its number is the same in every API.
constexpr int MostDynamicShared = GPU(FuncAttributeMaxDynamicSharedMemorySize);

template <typename Fn> size_t fit(const void *Kernel, size_t Wanted, Fn Ask) {
  uint64_t Padding = Wanted ? Tracker::get().sharedPadding(Kernel) : 0;
  if (!Padding)
    return Wanted;
  KeepLastError Hidden;
  int Most = 0;
  return Ask(Most) == Success && Wanted - Most <= Padding ? Most : Wanted;
}

} // namespace

size_t gputaint::api::fitShared(const void *Stub, size_t Wanted) {
  return fit(Stub, Wanted, [&](int &Most) {
    GPU(FuncAttributes) Of{};
    Status Error = REAL_AS(FuncGetAttributes,
                           (GPU(FuncAttributes) *, const void *))(&Of, Stub);
    Most = Of.maxDynamicSharedSizeBytes;
    return Error;
  });
}

size_t gputaint::api::fitSharedOfFunction(void *Function, size_t Wanted) {
  return fit(Function, Wanted, [&](int &Most) {
    return REAL_SYMBOL(GPU_DRIVER(FuncGetAttribute),
                       Status(int *, int, void *))(&Most, MostDynamicShared,
                                                   Function);
  });
}

gputaint::KernelLaunch gputaint::api::describeLaunch(const void *Function,
                                                     dim3 Grid, dim3 Block,
                                                     void **Arguments,
                                                     void **Extra) {
  // Extra is a list of keys and values. Both vendors number these two alike.
  constexpr uintptr_t BufferKey = 1, SizeKey = 2;
  const char *Buffer = nullptr;
  const size_t *Size = nullptr;
  for (; Extra; Extra += 2) {
    auto Key = reinterpret_cast<uintptr_t>(Extra[0]);
    if (Key == BufferKey)
      Buffer = static_cast<const char *>(Extra[1]);
    else if (Key == SizeKey)
      Size = static_cast<const size_t *>(Extra[1]);
    else
      break;
  }
  KernelLaunch Launch = describeLaunch(Function, Grid, Block, Arguments);
  if (Buffer && Size)
    Launch.Packed = {Buffer, *Size};
  return Launch;
}

int gputaint::api::fitAttribute(const void *Kernel, int Attribute, int Wanted) {
  int Padding = Attribute == MostDynamicShared
                    ? int(Tracker::get().sharedPadding(Kernel))
                    : 0;
  return Wanted > Padding ? Wanted - Padding : Wanted;
}

INTERPOSE(FuncSetAttribute,
          (const void *Stub, GPU(FuncAttribute) Which, int Value),
          (Stub, Which, fitAttribute(Stub, Which, Value)), Call())
INTERPOSE_LAUNCH(LaunchKernel, size_t)

INTERPOSE(DeviceSynchronize, (), (), synchronize(Call))
INTERPOSE(EventSynchronize, (GPU(Event_t) Event), (Event), synchronized(Call()))
INTERPOSE_TWINS(StreamSynchronize, _ptsz, (Queue In), (In),
                synchronize(Call, In ? In : Default))
INTERPOSE(DeviceReset, (), (), (Tracker::get().resetting(), Call()))
