//===- Calls.cpp - The calls that only CUDA has in this form --------------===//

#include "emulator/api/Captures.h"

#include <cstring>

using namespace gputaint::emu;
using Kind = Heap::Kind;

namespace {

cudaDeviceProp properties(const Device &D) {
  cudaDeviceProp P = {};
  std::snprintf(P.name, sizeof P.name, "gputaint emulator");
  P.major = 9;
  P.totalGlobalMem = D.Memory.capacity();
  P.totalConstMem = 64 << 10;
  P.multiProcessorCount = int(D.Settings.Processors);
  P.warpSize = int(warpSize());
  P.maxThreadsPerBlock = P.maxThreadsDim[0] = P.maxThreadsDim[1] =
      MaxBlockThreads;
  P.maxThreadsDim[2] = 64;
  P.memPitch = P.maxGridSize[0] = INT32_MAX;
  P.maxGridSize[1] = P.maxGridSize[2] = UINT16_MAX;
  P.maxThreadsPerMultiProcessor = ThreadsPerProcessor;
  P.maxBlocksPerMultiProcessor = BlocksPerProcessor;
  P.regsPerBlock = P.regsPerMultiprocessor = 64 << 10;
  P.sharedMemPerBlock = DefaultSharedLimit;
  P.sharedMemPerBlockOptin = OptInSharedLimit;
  P.sharedMemPerMultiprocessor = SharedPerProcessor;
  P.reservedSharedMemPerBlock = ReservedShared;
  P.textureAlignment = 512;
  P.canMapHostMemory = P.unifiedAddressing = P.managedMemory = 1;
  P.concurrentManagedAccess = P.pageableMemoryAccess = 1;
  P.hostRegisterSupported = P.canUseHostPointerForRegisteredMem = 1;
  P.concurrentKernels = P.streamPrioritiesSupported = 1;
  P.asyncEngineCount = P.cooperativeLaunch = P.memoryPoolsSupported = 1;
  return P;
}

/// Zero says of every other attribute that the feature is absent.
int attribute(const cudaDeviceProp &P, cudaDeviceAttr Wanted) {
  const std::pair<cudaDeviceAttr, size_t> Values[] = {
      {cudaDevAttrComputeCapabilityMajor, P.major},
      {cudaDevAttrTotalConstantMemory, P.totalConstMem},
      {cudaDevAttrMultiProcessorCount, P.multiProcessorCount},
      {cudaDevAttrWarpSize, P.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, P.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, P.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, P.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, P.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, P.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, P.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, P.maxGridSize[2]},
      {cudaDevAttrMaxPitch, P.memPitch},
      {cudaDevAttrMaxThreadsPerMultiProcessor, P.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, P.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxRegistersPerBlock, P.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, P.regsPerMultiprocessor},
      {cudaDevAttrMaxSharedMemoryPerBlock, P.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, P.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor,
       P.sharedMemPerMultiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, P.reservedSharedMemPerBlock},
      {cudaDevAttrTextureAlignment, P.textureAlignment},
      {cudaDevAttrCanMapHostMemory, P.canMapHostMemory},
      {cudaDevAttrUnifiedAddressing, P.unifiedAddressing},
      {cudaDevAttrManagedMemory, P.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, P.concurrentManagedAccess},
      {cudaDevAttrPageableMemoryAccess, P.pageableMemoryAccess},
      {cudaDevAttrHostRegisterSupported, P.hostRegisterSupported},
      {cudaDevAttrAsyncEngineCount, P.asyncEngineCount},
      {cudaDevAttrConcurrentKernels, P.concurrentKernels},
      {cudaDevAttrStreamPrioritiesSupported, P.streamPrioritiesSupported},
      {cudaDevAttrCooperativeLaunch, P.cooperativeLaunch},
      {cudaDevAttrMemoryPoolsSupported, P.memoryPoolsSupported},
      {cudaDevAttrClockRate, 1'000'000},
  };
  for (auto [Attribute, Value] : Values)
    if (Attribute == Wanted)
      return int(Value);
  return 0;
}

} // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Out, int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) { return give(Out, properties(D)); });
}

cudaError_t cudaDeviceGetAttribute(int *Out, cudaDeviceAttr Wanted,
                                   int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    return give(Out, attribute(properties(D), Wanted));
  });
}

cudaError_t cudaMemPrefetchAsync(const void * /*Pointer*/, size_t /*Size*/,
                                 cudaMemLocation /*To*/, unsigned /*Flags*/,
                                 cudaStream_t /*Stream*/) {
  return accept();
}
cudaError_t cudaMemAdvise(const void * /*Pointer*/, size_t /*Size*/,
                          cudaMemoryAdvise /*Advice*/,
                          cudaMemLocation /*Where*/) {
  return accept();
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Out,
                                     const void *Pointer) {
  return call([&](Device &D) {
    cudaPointerAttributes Result = {};
    Result.device = cudaInvalidDeviceId;
    if (std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer))) {
      Result.type = cudaMemoryTypeDevice;
      Result.device = B->Owner->Ordinal;
      Result.devicePointer = const_cast<void *>(Pointer);
      if (!(B->Address & DeviceTag)) {
        Result.type = B->Type == Kind::Managed ? cudaMemoryTypeManaged
                                               : cudaMemoryTypeHost;
        Result.hostPointer = Result.devicePointer;
      }
    }
    return give(Out, Result);
  });
}

cudaError_t cudaFree(void *Pointer) {
  return release(Pointer, {Kind::Device, Kind::Pooled, Kind::Managed});
}

cudaError_t cudaFreeHost(void *Pointer) {
  return release(Pointer, {Kind::Pinned});
}

EMULATOR_EXPORT void __cudaRegisterFatBinaryEnd(void ** /*Handle*/) {}

// The registration of relocatable code names these, whether it calls them or
// not.
EMULATOR_EXPORT void __cudaRegisterManagedVar() {
  complain("__managed__ variables are not supported");
}
EMULATOR_EXPORT void __cudaRegisterSurface() {}
EMULATOR_EXPORT void __cudaRegisterTexture() {}

cudaError_t cudaGetKernel(cudaKernel_t *Out, const void *Stub) {
  return callWithoutContext([&](Device &D) {
    std::shared_ptr<Registry::Kernel> K = D.Program.kernel(Stub);
    return K ? give(Out, reinterpret_cast<cudaKernel_t>(&K->KernelHandle))
             : cudaErrorInvalidDeviceFunction;
  });
}

// A function, unlike a kernel, is code that a context has loaded.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Out, const void *Stub) {
  cudaFuncAttributes Unused;
  if (Status Error = cudaFuncGetAttributes(&Unused, Stub))
    return Error;
  return answer(Out, reinterpret_cast<cudaFunction_t>(
                         &Device::get().Program.kernel(Stub)->FunctionHandle));
}

// nvcc 13 makes these two calls for each launch with `<<<>>>`.
UNTYPED(__cudaGetKernel, cudaKernel_t *Out, const void *Stub) {
  return cudaGetKernel(Out, Stub);
}
UNTYPED(__cudaLaunchKernel, cudaKernel_t Kernel, dim3 Grid, dim3 Block,
        void **Arguments, size_t SharedBytes, cudaStream_t Stream) {
  return launch(Kernel, Grid, Block, Arguments, SharedBytes, Stream, false);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *Config,
                                const void *Key, void **Arguments) {
  if (!Config)
    return record(cudaErrorInvalidValue);
  bool Cooperative = false;
  for (const cudaLaunchAttribute &A :
       llvm::ArrayRef(Config->attrs, Config->numAttrs)) {
    Cooperative |= A.id == cudaLaunchAttributeCooperative && A.val.cooperative;
    if (A.id == cudaLaunchAttributeClusterDimension)
      return refuseClusters();
  }
  return launch(Key, Config->gridDim, Config->blockDim, Arguments,
                Config->dynamicSmemBytes, Config->stream, Cooperative);
}

cudaError_t cudaLaunchCooperativeKernel(const void *Key, dim3 Grid, dim3 Block,
                                        void **Arguments, size_t SharedBytes,
                                        cudaStream_t Stream) {
  return launch(Key, Grid, Block, Arguments, SharedBytes, Stream, true);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t Stream,
                                     cudaStreamCaptureStatus *State,
                                     unsigned long long *Id, cudaGraph_t *Into,
                                     const cudaGraphNode_t **Last,
                                     const cudaGraphEdgeData **Edges,
                                     size_t *Count) {
  // Every edge is of the default kind, which is all zeros.
  thread_local std::vector<cudaGraphEdgeData> Defaults;
  size_t Found = 0;
  Status Error = describeCapture(Stream, State, Id, Into, Last, &Found);
  if (Edges) {
    Defaults.resize(Found);
    *Edges = Defaults.data();
  }
  (void)give(Count, Found);
  return Error;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Out, cudaGraph_t From,
                                 unsigned long long /*Flags*/) {
  return instantiate(Out, From);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Exec, cudaGraph_t From,
                                cudaGraphExecUpdateResultInfo *Outcome) {
  bool Done = update(Exec, From);
  (void)give(Outcome, cudaGraphExecUpdateResultInfo{
                          Done ? cudaGraphExecUpdateSuccess
                               : cudaGraphExecUpdateErrorTopologyChanged,
                          nullptr, nullptr});
  return record(Done ? Success : cudaErrorGraphExecUpdateFailure);
}
