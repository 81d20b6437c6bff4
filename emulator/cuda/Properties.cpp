//===- Properties.cpp - What the emulated device says of itself -----------===//

#include "emulator/cuda/Call.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

constexpr int ThreadsPerProcessor = 2048, BlocksPerProcessor = 32;
constexpr int SharedPerProcessor = OptInSharedLimit + SharedReservedBytes;

cudaDeviceProp properties(const Device &D) {
  cudaDeviceProp P = {};
  std::snprintf(P.name, sizeof P.name, "gputaint emulator");
  P.major = 9;
  P.totalGlobalMem = D.Memory.capacity();
  P.totalConstMem = 64 << 10;
  P.multiProcessorCount = int(D.Settings.Processors);
  P.warpSize = WarpSize;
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
  P.reservedSharedMemPerBlock = SharedReservedBytes;
  P.textureAlignment = 512;
  P.canMapHostMemory = P.unifiedAddressing = P.managedMemory = 1;
  P.concurrentManagedAccess = P.pageableMemoryAccess = 1;
  P.hostRegisterSupported = P.canUseHostPointerForRegisteredMem = 1;
  P.asyncEngineCount = 1;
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
      {cudaDevAttrClockRate, 1'000'000},
  };
  for (auto [Attribute, Value] : Values)
    if (Attribute == Wanted)
      return int(Value);
  return 0;
}

cudaError_t onDevice(int Ordinal,
                     llvm::function_ref<cudaError_t(Device &)> Body) {
  return Ordinal == 0 ? call(Body) : record(cudaErrorInvalidDevice);
}

/// For tuning hints, which change nothing here.
cudaError_t accept() {
  return call([](Device &) { return cudaSuccess; });
}

} // namespace

cudaError_t cudaGetDeviceCount(int *Count) { return record(give(Count, 1)); }
cudaError_t cudaGetDevice(int *Ordinal) { return record(give(Ordinal, 0)); }

cudaError_t cudaSetDevice(int Ordinal) {
  return onDevice(Ordinal, [](Device &) { return cudaSuccess; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Out, int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) { return give(Out, properties(D)); });
}

cudaError_t cudaDeviceGetAttribute(int *Out, cudaDeviceAttr Wanted,
                                   int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    return give(Out, attribute(properties(D), Wanted));
  });
}

cudaError_t cudaDriverGetVersion(int *Version) {
  return record(give(Version, CUDART_VERSION));
}

cudaError_t cudaRuntimeGetVersion(int *Version) {
  return record(give(Version, CUDART_VERSION));
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  give(Least, 0);
  give(Greatest, 0);
  return accept();
}

cudaError_t cudaSetDeviceFlags(unsigned /*Flags*/) { return accept(); }
cudaError_t cudaDeviceSetLimit(cudaLimit /*Limit*/, size_t /*Value*/) {
  return accept();
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*Config*/) {
  return accept();
}
cudaError_t cudaFuncSetCacheConfig(const void * /*Kernel*/,
                                   cudaFuncCache /*Config*/) {
  return accept();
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
cudaError_t cudaStreamAttachMemAsync(cudaStream_t /*Stream*/,
                                     void * /*Pointer*/, size_t /*Size*/,
                                     unsigned /*Flags*/) {
  return accept();
}
EMULATOR_EXPORT cudaError_t cudaProfilerStart() { return accept(); }
EMULATOR_EXPORT cudaError_t cudaProfilerStop() { return accept(); }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *Kernel, int Threads, size_t DynamicShared,
    unsigned /*Flags*/) {
  cudaFuncAttributes Attributes;
  if (cudaError_t Error = cudaFuncGetAttributes(&Attributes, Kernel))
    return Error;
  if (Threads <= 0)
    return record(cudaErrorInvalidValue);
  size_t Shared =
      Attributes.sharedSizeBytes + DynamicShared + SharedReservedBytes;
  return answer(
      Blocks,
      std::min({BlocksPerProcessor, int(SharedPerProcessor / Shared),
                ThreadsPerProcessor / int(llvm::alignTo(Threads, WarpSize))}));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *Blocks, const void *Kernel, int Threads, size_t DynamicShared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      Blocks, Kernel, Threads, DynamicShared, 0);
}
