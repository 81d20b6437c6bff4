// Lets one test serve CUDA and HIP.
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define BY_VENDOR(cuda, hip) hip
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define BY_VENDOR(cuda, hip) cuda
#endif

// Memory that the host allocates and kernels can reach.
template <typename T> GPU(Error_t) allocatePinned(T **out, size_t size) {
  return BY_VENDOR(cudaMallocHost, hipHostMalloc)(out, size);
}
inline GPU(Error_t) freePinned(void *pointer) {
  return BY_VENDOR(cudaFreeHost, hipHostFree)(pointer);
}

inline int deviceAttribute(BY_VENDOR(cudaDeviceAttr, hipDeviceAttribute_t) which) {
  int value = 0;
  return GPU(DeviceGetAttribute)(&value, which, 0) == GPU(Success) ? value : -1;
}
inline int processorCount() {
  return deviceAttribute(
      BY_VENDOR(cudaDevAttrMultiProcessorCount, hipDeviceAttributeMultiprocessorCount));
}
inline int warpLanes() {
  return deviceAttribute(BY_VENDOR(cudaDevAttrWarpSize, hipDeviceAttributeWarpSize));
}

constexpr unsigned kMostStaticShared = BY_VENDOR(48, 64) * 1024;
constexpr unsigned kMostDynamicShared = BY_VENDOR(227, 64) * 1024;

// What only the plugin allows to be __shared__. clang-tidy runs without it.
#ifdef __clang_analyzer__
#define SHARED_OBJECT
#else
#define SHARED_OBJECT __shared__
#endif
