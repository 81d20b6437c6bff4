//===- Kernels.cpp - Registration, launches and synchronisation -----------===//

#include "runtime/cuda/Real.h"
#include "runtime/host/Tracker.h"

using gputaint::Tracker;

namespace {

template <typename Fn> cudaError_t launch(const void *Stub, Fn Call) {
  Tracker::get().launching(Stub);
  cudaError_t Error = Call();
  if (Error == cudaSuccess)
    Tracker::get().launched();
  return Error;
}

cudaError_t synchronized(cudaError_t Error) {
  Tracker::get().synchronized();
  return Error;
}

} // namespace

void **__cudaRegisterFatBinary(const void *Wrapper) {
  void **Handle = REAL(__cudaRegisterFatBinary)(Wrapper);
  Tracker::get().moduleLoaded(static_cast<void *>(Handle));
  return Handle;
}

void __cudaUnregisterFatBinary(void **Handle) {
  Tracker::get().moduleUnloading(static_cast<void *>(Handle));
  REAL(__cudaUnregisterFatBinary)(Handle);
}

void __cudaRegisterFunction(void **Handle, const void *Stub,
                            const char *DeviceFunction, const char *Name,
                            int ThreadLimit, void *Thread, void *Block,
                            void *BlockSize, void *GridSize, void *WarpSize) {
  REAL(__cudaRegisterFunction)(Handle, Stub, DeviceFunction, Name, ThreadLimit,
                               Thread, Block, BlockSize, GridSize, WarpSize);
  Tracker::get().kernelRegistered(static_cast<void *>(Handle), Stub, Name);
}

void __cudaRegisterVar(void **Handle, const void *Key,
                       const char *DeviceAddress, const char *Name,
                       int External, size_t Size, int Constant, int Global) {
  REAL(__cudaRegisterVar)(Handle, Key, DeviceAddress, Name, External, Size,
                          Constant, Global);
  Tracker::get().variableRegistered(static_cast<void *>(Handle), Key, Name);
}

/// abi::RegisterSymbol.
extern "C" __attribute__((visibility("default"))) void
__gputaint_register(void **Handle, uint32_t Mode, uint32_t Version) {
  using gputaint::abi::ModuleLinkSymbol;
  if (const void *Key = Tracker::get().moduleInstrumented(
          static_cast<void *>(Handle), Mode, Version))
    REAL(__cudaRegisterVar)(Handle, Key, ModuleLinkSymbol, ModuleLinkSymbol, 0,
                            sizeof(gputaint::abi::ModuleLink), 0, 0);
}

#define INTERPOSE_LAUNCH(Name)                                                 \
  INTERPOSE_TWINS(Name, _ptsz,                                                 \
                  (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,  \
                   size_t Shared, cudaStream_t In),                            \
                  (Stub, Grid, Block, Arguments, Shared, In),                  \
                  launch(Stub, Call))

INTERPOSE_LAUNCH(cudaLaunchKernel)
INTERPOSE_LAUNCH(cudaLaunchCooperativeKernel)
// What nvcc 13 emits.
INTERPOSE_LAUNCH(__cudaLaunchKernel)
INTERPOSE_TWINS(cudaLaunchKernelExC, _ptsz,
                (const cudaLaunchConfig_t *Config, const void *Stub,
                 void **Arguments),
                (Config, Stub, Arguments), launch(Stub, Call))

INTERPOSE(cudaDeviceSynchronize, (), (), synchronized(Call()))
INTERPOSE(cudaEventSynchronize, (cudaEvent_t Event), (Event),
          synchronized(Call()))
INTERPOSE_TWINS(cudaStreamSynchronize, _ptsz, (cudaStream_t In), (In),
                synchronized(Call()))
INTERPOSE(cudaDeviceReset, (), (), (Tracker::get().resetting(), Call()))
