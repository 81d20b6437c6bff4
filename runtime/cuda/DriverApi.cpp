//===- DriverApi.cpp - The driver calls that only CUDA has in this form ---===//

#include "runtime/api/DriverCalls.h"
#include "runtime/api/StackLimit.h"

using namespace gputaint::api;
using gputaint::Allocation;
using gputaint::Tracker;
using gputaint::Transfer;

namespace {

/// The flags are those of the runtime API.
template <typename Described>
Status arrayCreated(Status Error, cudaArray_t *Out, const Described *As) {
  if (Error != Success)
    return Error;
  cudaChannelFormatDesc Format =
      gputaint::fromDriverFormat(As->Format, As->NumChannels);
  if constexpr (requires { As->Depth; })
    return arrayAllocated(Error, Out, &Format,
                          {As->Width, As->Height, As->Depth}, As->Flags);
  return arrayAllocated(Error, Out, &Format, {As->Width, As->Height, 0}, 0);
}

template <typename Described> Transfers slicesOf(const Described *Copy) {
  return gputaint::api::slicesOf(Copy, CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_ARRAY);
}

template <typename Fn>
Status launchAsConfigured(const CUlaunchConfig *&Given, void *Function,
                          void **Arguments, void **Extra, Queue Default,
                          Fn Call) {
  return withChanged(
      Given,
      [&](CUlaunchConfig &C) {
        C.sharedMemBytes = fitSharedOfFunction(Function, C.sharedMemBytes);
      },
      [&] {
        if (!Given)
          return Call();
        const CUlaunchConfig &C = *Given;
        return launch(
            describeLaunch(Function, dim3(C.gridDimX, C.gridDimY, C.gridDimZ),
                           dim3(C.blockDimX, C.blockDimY, C.blockDimZ),
                           Arguments, Extra),
            C.hStream ? C.hStream : Default, Call);
      });
}

} // namespace

#define DRIVER_COPY(Symbol, AsyncSymbol)                                       \
  DRIVER_SLICES(Symbol, AsyncSymbol,                                           \
                (void *To, const void *From, size_t Size), (To, From, Size),   \
                (Transfer{To, From, Size}))
#define DRIVER_FILL(Bits)                                                      \
  DRIVER_SLICES(cuMemsetD##Bits##_v2, cuMemsetD##Bits##Async,                  \
                (void *To, uint##Bits##_t Value, size_t Count),                \
                (To, Value, Count),                                            \
                (Transfer{To, nullptr, Count * sizeof Value}))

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
DRIVER_TWINS(cuMemAllocFromPoolAsync, _ptsz,
             (void **Out, size_t Size, void *Pool, Queue In),
             (Out, Size, Pool, In),
             allocatedIn(In ? In : Default, Call(), Out, Size))
DRIVER(cuArrayCreate_v2, (cudaArray_t * Out, const CUDA_ARRAY_DESCRIPTOR *As),
       (Out, As), arrayCreated(Call(), Out, As))
DRIVER(cuArray3DCreate_v2,
       (cudaArray_t * Out, const CUDA_ARRAY3D_DESCRIPTOR *As), (Out, As),
       arrayCreated(Call(), Out, As))

DRIVER(cuArrayDestroy, (cudaArray_t Handle), (Handle),
       (freeingArray(Handle), Call()))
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
DRIVER_SLICES(cuMemcpyPeer, cuMemcpyPeerAsync,
              (void *To, void *ToContext, const void *From, void *FromContext,
               size_t Size),
              (To, ToContext, From, FromContext, Size),
              (Transfer{To, From, Size}))
DRIVER_SLICES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *Copy),
              (Copy), slicesOf(Copy))
DRIVER_BLOCKING(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *Copy), (Copy),
                slicesOf(Copy))
DRIVER_SLICES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *Copy),
              (Copy), slicesOf(Copy))
DRIVER_SLICES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync,
              (const CUDA_MEMCPY3D_PEER *Copy), (Copy), slicesOf(Copy))

DRIVER(cuFuncSetAttribute, (void *Function, int Which, int Value),
       (Function, Which, fitAttribute(Function, Which, Value)), Call())
DRIVER_LAUNCH(cuLaunchKernel, unsigned, (void **Arguments, void **Extra),
              (Arguments, Extra))
DRIVER_LAUNCH(cuLaunchCooperativeKernel, unsigned, (void **Arguments),
              (Arguments))
DRIVER_TWINS(cuLaunchKernelEx, _ptsz,
             (const CUlaunchConfig *Config, void *Function, void **Arguments,
              void **Extra),
             (Config, Function, Arguments, Extra),
             launchAsConfigured(Config, Function, Arguments, Extra, Default,
                                Call))

DRIVER(cuCtxSetLimit, (int Limit, size_t Value), (Limit, Value),
       limitSet(Call(), Limit))
DRIVER(cuCtxGetLimit, (size_t *Value, int Limit), (Value, Limit),
       limitRead(Call(), Limit, Value))

DRIVER(cuCtxSynchronize, (), (), synchronize(Call))
DRIVER(cuCtxSynchronize_v2, (void *Context), (Context), synchronized(Call()))
DRIVER_TWINS(cuStreamSynchronize, _ptsz, (Queue In), (In),
             synchronize(Call, In ? In : Default))
DRIVER(cuCtxDestroy_v2, (void *Context), (Context),
       (Tracker::get().resetting(), Call()))
