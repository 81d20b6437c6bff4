//===- DriverApi.cpp - The driver calls that only CUDA has in this form ---===//
//
// Most functions of CUDA's driver API are passed on to their counterparts in
// the runtime API, whose handles and error numbers are the same here. Contexts
// are in Contexts.cpp, and modules in api/Modules.cpp.
//
//===----------------------------------------------------------------------===//

#include "common/DriverCopies.h"
#include "emulator/api/Call.h"

using namespace gputaint::emu;

// The headers of CUDA 13 rename these functions with macros. The emulator
// defines both names of each.
#undef cuMemAdvise
#undef cuMemPrefetchAsync

namespace {

template <typename Described>
Status copy(const Described *Copy, cudaStream_t Stream, bool Async) {
  return Copy ? copyVolume(gputaint::fromDriverCopy(*Copy, CU_MEMORYTYPE_HOST,
                                                    CU_MEMORYTYPE_ARRAY),
                           Stream, Async, true)
              : recordError(cudaErrorInvalidValue);
}

Status createArray(cudaArray_t *Out, const CUDA_ARRAY3D_DESCRIPTOR &As) {
  cudaChannelFormatDesc Format =
      gputaint::fromDriverFormat(As.Format, As.NumChannels);
  return cudaMalloc3DArray(Out, &Format, {As.Width, As.Height, As.Depth},
                           As.Flags);
}

} // namespace

UNTYPED(cuInit, ) { return initialize(); }
UNTYPED(cuDriverGetVersion, int *Out) { return cudaDriverGetVersion(Out); }
UNTYPED(cuDeviceGetCount, int *Out) { return cudaGetDeviceCount(Out); }
UNTYPED(cuDeviceGet, int *Out, int Ordinal) {
  return onDevice(Ordinal, [&](Device &) { return setOutput(Out, Ordinal); });
}
UNTYPED(cuDeviceGetAttribute, int *Out, cudaDeviceAttr Wanted, int Ordinal) {
  constexpr int HasVirtualMemory = 102, ExportsDescriptors = 103;
  return llvm::is_contained({HasVirtualMemory, ExportsDescriptors}, int(Wanted))
             ? onDevice(Ordinal, [&](Device &) { return setOutput(Out, 1); })
             : cudaDeviceGetAttribute(Out, Wanted, Ordinal);
}
UNTYPED(cuDeviceGetName, char *Out, int Size) {
  std::snprintf(Out, Size, "gputaint emulator");
  return initialize();
}
UNTYPED(cuGetErrorName, Status Error, const char **Out) {
  return setOutput(Out, cudaGetErrorName(Error));
}
UNTYPED(cuGetErrorString, Status Error, const char **Out) {
  return setOutput(Out, cudaGetErrorString(Error));
}

UNTYPED(cuStreamCreate, cudaStream_t *Out, unsigned Flags) {
  return cudaStreamCreateWithFlags(Out, Flags);
}
UNTYPED(cuStreamDestroy_v2, cudaStream_t Stream) {
  return cudaStreamDestroy(Stream);
}
UNTYPED(cuStreamSynchronize, cudaStream_t Stream) {
  return cudaStreamSynchronize(Stream);
}
UNTYPED(cuStreamBeginCapture_v2, cudaStream_t Stream,
        cudaStreamCaptureMode How) {
  return cudaStreamBeginCapture(Stream, How);
}
UNTYPED(cuStreamEndCapture, cudaStream_t Stream, cudaGraph_t *Out) {
  return cudaStreamEndCapture(Stream, Out);
}
UNTYPED(cuStreamIsCapturing, cudaStream_t Stream,
        cudaStreamCaptureStatus *State) {
  return cudaStreamIsCapturing(Stream, State);
}
UNTYPED(cuThreadExchangeStreamCaptureMode, cudaStreamCaptureMode *How) {
  return cudaThreadExchangeStreamCaptureMode(How);
}

// These hints change nothing. The headers of CUDA 12 choose the plain names.
UNTYPED(cuMemPrefetchAsync, ) { return succeed(); }
UNTYPED(cuMemPrefetchAsync_v2, ) { return succeed(); }
UNTYPED(cuMemAdvise, ) { return succeed(); }
UNTYPED(cuMemAdvise_v2, ) { return succeed(); }

UNTYPED(cuMemAlloc_v2, void **Out, size_t Size) {
  return cudaMalloc(Out, Size);
}
UNTYPED(cuMemGetInfo_v2, size_t *Free, size_t *Total) {
  return cudaMemGetInfo(Free, Total);
}
UNTYPED(cuMemAllocHost_v2, void **Out, size_t Size) {
  return cudaMallocHost(Out, Size);
}
UNTYPED(cuMemFree_v2, void *Pointer) { return cudaFree(Pointer); }
UNTYPED(cuMemFreeHost, void *Pointer) { return cudaFreeHost(Pointer); }

UNTYPED(cuPointerGetAttribute, void **Out, CUpointer_attribute Wanted,
        const void *Pointer) {
  if (Wanted != CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
    return cudaErrorNotSupported;
  cudaPointerAttributes Of{};
  if (Status Error = cudaPointerGetAttributes(&Of, Pointer))
    return Error;
  return Of.devicePointer ? setOutput(Out, Of.devicePointer)
                          : cudaErrorInvalidValue;
}

UNTYPED(cuMemAllocPitch_v2, void **Out, size_t *Pitch, size_t Width,
        size_t Rows) {
  return cudaMallocPitch(Out, Pitch, Width, Rows);
}
UNTYPED(cuMemAllocManaged, void **Out, size_t Size, unsigned Flags) {
  return cudaMallocManaged(Out, Size, Flags);
}
UNTYPED(cuMemHostAlloc, void **Out, size_t Size, unsigned Flags) {
  return cudaHostAlloc(Out, Size, Flags);
}
UNTYPED(cuMemHostRegister_v2, void *Host, size_t Size, unsigned Flags) {
  return cudaHostRegister(Host, Size, Flags);
}
UNTYPED(cuMemHostUnregister, void *Host) { return cudaHostUnregister(Host); }
UNTYPED(cuDeviceGetDefaultMemPool, cudaMemPool_t *Out, int Ordinal) {
  return cudaDeviceGetDefaultMemPool(Out, Ordinal);
}
UNTYPED(cuMemAllocAsync, void **Out, size_t Size, cudaStream_t Stream) {
  return cudaMallocAsync(Out, Size, Stream);
}
UNTYPED(cuMemAllocFromPoolAsync, void **Out, size_t Size, cudaMemPool_t Pool,
        cudaStream_t Stream) {
  return cudaMallocFromPoolAsync(Out, Size, Pool, Stream);
}
UNTYPED(cuMemFreeAsync, void *Pointer, cudaStream_t Stream) {
  return cudaFreeAsync(Pointer, Stream);
}

UNTYPED(cuArrayCreate_v2, cudaArray_t *Out, const CUDA_ARRAY_DESCRIPTOR *As) {
  return As ? createArray(Out, {As->Width, As->Height, 0, As->Format,
                                As->NumChannels, 0})
            : cudaErrorInvalidValue;
}
UNTYPED(cuArray3DCreate_v2, cudaArray_t *Out,
        const CUDA_ARRAY3D_DESCRIPTOR *As) {
  return As ? createArray(Out, *As) : cudaErrorInvalidValue;
}
UNTYPED(cuArrayDestroy, cudaArray_t Handle) { return cudaFreeArray(Handle); }

UNTYPED(cuMemcpy, void *To, const void *From, size_t Size) {
  return cudaMemcpy(To, From, Size, cudaMemcpyDefault);
}
UNTYPED(cuMemcpyAsync, void *To, const void *From, size_t Size,
        cudaStream_t Stream) {
  return cudaMemcpyAsync(To, From, Size, cudaMemcpyDefault, Stream);
}
UNTYPED(cuMemcpyPeer, void *To, void * /*ToContext*/, const void *From,
        void * /*FromContext*/, size_t Size) {
  return cudaMemcpy(To, From, Size, cudaMemcpyDeviceToDevice);
}
UNTYPED(cuMemcpyPeerAsync, void *To, void * /*ToContext*/, const void *From,
        void * /*FromContext*/, size_t Size, cudaStream_t Stream) {
  return cudaMemcpyAsync(To, From, Size, cudaMemcpyDeviceToDevice, Stream);
}

#define DEFINE_COPIES(Name, AsyncName, Described)                              \
  UNTYPED(Name, const Described *Copy) { return copy(Copy, nullptr, false); }  \
  UNTYPED(AsyncName, const Described *Copy, cudaStream_t Stream) {             \
    return copy(Copy, Stream, true);                                           \
  }

DEFINE_COPIES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, CUDA_MEMCPY2D)
DEFINE_COPIES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, CUDA_MEMCPY3D)
DEFINE_COPIES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, CUDA_MEMCPY3D_PEER)
UNTYPED(cuMemcpy2DUnaligned_v2, const CUDA_MEMCPY2D *Copy) {
  return copy(Copy, nullptr, false);
}

UNTYPED(cuFuncSetAttribute, const void *Key, cudaFuncAttribute Which,
        int Value) {
  return cudaFuncSetAttribute(Key, Which, Value);
}

UNTYPED(cuLaunchKernel, const void *Key, unsigned GridX, unsigned GridY,
        unsigned GridZ, unsigned BlockX, unsigned BlockY, unsigned BlockZ,
        unsigned Shared, cudaStream_t Stream, void **Arguments, void **Extra) {
  return launchFunction(Key, {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ},
                        Arguments, Extra, Shared, Stream, false);
}

UNTYPED(cuLaunchCooperativeKernel, const void *Key, unsigned GridX,
        unsigned GridY, unsigned GridZ, unsigned BlockX, unsigned BlockY,
        unsigned BlockZ, unsigned Shared, cudaStream_t Stream,
        void **Arguments) {
  return launch(Key, {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, Arguments,
                Shared, Stream, true);
}

UNTYPED(cuLaunchKernelEx, const CUlaunchConfig *C, const void *Key,
        void **Arguments, void **Extra) {
  if (!C)
    return cudaErrorInvalidValue;
  bool Cooperative = false;
  for (const CUlaunchAttribute &A : llvm::ArrayRef(C->attrs, C->numAttrs)) {
    Cooperative |=
        A.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && A.value.cooperative;
    if (A.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      return refuseClusters();
  }
  return launchFunction(Key, {C->gridDimX, C->gridDimY, C->gridDimZ},
                        {C->blockDimX, C->blockDimY, C->blockDimZ}, Arguments,
                        Extra, C->sharedMemBytes, C->hStream, Cooperative);
}
