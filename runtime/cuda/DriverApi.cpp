//===- DriverApi.cpp - The calls of CUDA's driver API ---------------------===//
//
// The runtime's own calls go through libcudart, which uses whatever context is
// current. Handles and device addresses are passed like pointers, and the
// errors that matter here have the same numbers in both APIs.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Calls.h"

using namespace gputaint::api;
using gputaint::Allocation;
using gputaint::Tracker;
using gputaint::Transfer;

namespace {

Status loaded(Status Error, void **Module) {
  void *Link = nullptr;
  if (Error != Success)
    return Error;
  (void)REAL_SYMBOL(cuModuleGetGlobal_v2,
                    Status(void **, size_t *, void *, const char *))(
      &Link, nullptr, *Module, gputaint::abi::ModuleLinkSymbol);
  Tracker::get().moduleLoadedAt(*Module, reinterpret_cast<uint64_t>(Link));
  return Success;
}

Status found(Status Error, void **Function, void *Module, const char *Name) {
  if (Error == Success)
    Tracker::get().kernelRegistered(Module, *Function, Name);
  return Error;
}

} // namespace

/// The start of a CUlaunchConfig.
struct LaunchConfig { // NOLINT(misc-use-internal-linkage): calls export it.
  unsigned Shape[7];
  Queue In;
};

#define DRIVER(Symbol, Params, Args, Body)                                     \
  INTERPOSE_SYMBOL(Symbol, legacyStream(), Params, Args, Body)
#define DRIVER_TWINS(Symbol, Suffix, Params, Args, Body)                       \
  DRIVER(Symbol, Params, Args, Body)                                           \
  INTERPOSE_SYMBOL(Symbol##Suffix, cudaStreamPerThread, Params, Args, Body)
#define DRIVER_TRANSFER(Symbol, AsyncSymbol, Params, Args, What)               \
  DRIVER_TWINS(                                                                \
      Symbol, _ptds, Params, Args,                                             \
      transfer(Call, [&] { return (Transfer{UNPACK What}); }, Default, true))  \
  DRIVER_TWINS(AsyncSymbol, _ptsz, (UNPACK Params, Queue In),                  \
               (UNPACK Args, In),                                              \
               transfer(                                                       \
                   Call, [&] { return (Transfer{UNPACK What}); },              \
                   In ? In : Default, false))
#define DRIVER_COPY(Symbol, AsyncSymbol)                                       \
  DRIVER_TRANSFER(Symbol, AsyncSymbol,                                         \
                  (void *To, const void *From, size_t Size), (To, From, Size), \
                  (To, From, Size))
#define DRIVER_FILL(Bits)                                                      \
  DRIVER_TRANSFER(cuMemsetD##Bits##_v2, cuMemsetD##Bits##Async,                \
                  (void *To, uint##Bits##_t Value, size_t Count),              \
                  (To, Value, Count), (To, nullptr, Count * sizeof Value))

DRIVER(cuMemAlloc_v2, (void **Out, size_t Size), (Out, Size),
       allocated(Call(), Out, Size))
DRIVER(cuMemAllocPitch_v2,
       (void **Out, size_t *Pitch, size_t Width, size_t Rows, unsigned Element),
       (Out, Pitch, Width, Rows, Element),
       allocatedRows(Call(), Out, Pitch, Rows))
DRIVER(cuMemAllocManaged, (void **Out, size_t Size, unsigned Flags),
       (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Managed))
DRIVER(cuMemAllocHost_v2, (void **Out, size_t Size), (Out, Size),
       allocated(Call(), Out, Size, Allocation::Pinned))
DRIVER(cuMemHostAlloc, (void **Out, size_t Size, unsigned Flags),
       (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Pinned))
DRIVER(cuMemHostRegister_v2, (void *Host, size_t Size, unsigned Flags),
       (Host, Size, Flags),
       allocated(Call(), &Host, Size, Allocation::Registered))
DRIVER_TWINS(cuMemAllocAsync, _ptsz, (void **Out, size_t Size, Queue In),
             (Out, Size, In), allocatedIn(In ? In : Default, Call(), Out, Size))

DRIVER(cuMemFree_v2, (void *Pointer), (Pointer),
       release(Pointer, {Allocation::Device, Allocation::Managed}, Call))
DRIVER(cuMemFreeHost, (void *Pointer), (Pointer),
       release(Pointer, {Allocation::Pinned}, Call))
DRIVER(cuMemHostUnregister, (void *Pointer), (Pointer),
       release(Pointer, {Allocation::Registered}, Call))
DRIVER_TWINS(cuMemFreeAsync, _ptsz, (void *Pointer, Queue In), (Pointer, In),
             releaseIn(In ? In : Default, Pointer, Call))

DRIVER(cuMemMap,
       (void *At, size_t Size, size_t Offset, void *Handle, uint64_t Flags),
       (At, Size, Offset, Handle, Flags),
       mapped(Call(), At, Size, Offset, Handle))
DRIVER(cuMemUnmap, (void *At, size_t Size), (At, Size),
       (unmapping(At, Size), Call()))
DRIVER(cuMemRelease, (void *Handle), (Handle), (releasing(Handle), Call()))

DRIVER_COPY(cuMemcpy, cuMemcpyAsync)
DRIVER_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2)
DRIVER_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2)
DRIVER_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2)
DRIVER_FILL(8)
DRIVER_FILL(16)
DRIVER_FILL(32)

DRIVER(cuModuleLoad, (void **Module, const char *Path), (Module, Path),
       loaded(Call(), Module))
DRIVER(cuModuleLoadData, (void **Module, const void *Image), (Module, Image),
       loaded(Call(), Module))
DRIVER(cuModuleLoadFatBinary, (void **Module, const void *Image),
       (Module, Image), loaded(Call(), Module))
DRIVER(cuModuleLoadDataEx,
       (void **Module, const void *Image, unsigned Count, void *Options,
        void *Values),
       (Module, Image, Count, Options, Values), loaded(Call(), Module))
DRIVER(cuModuleGetFunction, (void **Function, void *Module, const char *Name),
       (Function, Module, Name), found(Call(), Function, Module, Name))
DRIVER(cuModuleUnload, (void *Module), (Module),
       (Tracker::get().moduleUnloading(Module), Call()))

#define SHAPE                                                                  \
  unsigned GridX, unsigned GridY, unsigned GridZ, unsigned BlockX,             \
      unsigned BlockY, unsigned BlockZ, unsigned Shared
#define SHAPE_ARGS GridX, GridY, GridZ, BlockX, BlockY, BlockZ, Shared
DRIVER_TWINS(cuLaunchKernel, _ptsz,
             (void *Function, SHAPE, Queue In, void **Arguments, void **Extra),
             (Function, SHAPE_ARGS, In, Arguments, Extra),
             launch(Function, In, Call))
DRIVER_TWINS(cuLaunchCooperativeKernel, _ptsz,
             (void *Function, SHAPE, Queue In, void **Arguments),
             (Function, SHAPE_ARGS, In, Arguments), launch(Function, In, Call))
DRIVER_TWINS(cuLaunchKernelEx, _ptsz,
             (const LaunchConfig *Config, void *Function, void **Arguments,
              void **Extra),
             (Config, Function, Arguments, Extra),
             launch(Function, Config ? Config->In : nullptr, Call))

DRIVER(cuCtxSynchronize, (), (), synchronized(Call()))
DRIVER_TWINS(cuStreamSynchronize, _ptsz, (Queue In), (In), synchronized(Call()))
DRIVER(cuCtxDestroy_v2, (void *Context), (Context),
       (Tracker::get().resetting(), Call()))
