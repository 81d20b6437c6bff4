//===- Vendor.h - CUDA's names for what both vendors have -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_CUDA_VENDOR_H
#define GPUTAINT_RUNTIME_CUDA_VENDOR_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <string_view>

#define GPU(Name) cuda##Name
#define GPU_PRIVATE(Name) __cuda##Name

/// A function of the driver API. Its header adds any version to the name.
#define GPU_DRIVER(Name) cu##Name
#define GPU_VIRTUAL(Name) cuMem##Name
/// An argument of the functions on a graph's edges.
#define GPU_NO_EDGE_DATA nullptr,
/// Expands to its arguments, if a batch of copies tells which one failed.
#define GPU_FAILED_COPY(...)

namespace gputaint::api {

constexpr std::string_view VendorName = "NVIDIA";
constexpr std::string_view VendorLibraries[] = {"libcudart.so.13"};
/// These reach the driver directly, through a private copy of libcudart.
constexpr std::string_view ClosedLibraries[] = {
    "libcublas",   "libcudnn",    "libcufft",    "libcufile", "libcurand",
    "libcusolver", "libcusparse", "libcutensor", "libnccl",   "libnpp",
    "libnvinfer",  "libnvjpeg",   "libnvshmem"};
/// The vendor's own files, whose calls are not watched, start so.
constexpr std::string_view VendorFiles = "libcuda.so libcudart libnvidia-";
/// VendorCalls.def has every function of the driver that matters.
constexpr std::array<std::string_view, 0> LowerCalls;
constexpr std::string_view DeviceCodeSection = ".nv_fatbin";

/// A plain free of memory from a stream's pool does not wait, and a reset does
/// not free it.
constexpr bool PoolsAreApart = true;
constexpr bool CopyNodesCanBeRead = true;
constexpr CUmemorytype HostMemoryType = CU_MEMORYTYPE_HOST,
                       ArrayMemoryType = CU_MEMORYTYPE_ARRAY;
constexpr cudaError_t NoImageError = cudaErrorNoKernelImageForDevice;
constexpr unsigned SparseArrayFlags =
    cudaArraySparse | cudaArrayDeferredMapping;
constexpr bool HasEdgeForEachAxis = true;

constexpr unsigned FatBinaryMagic = 0x466243b1;
constexpr cudaDeviceAttr ProcessorCountAttribute =
    cudaDevAttrMultiProcessorCount;

inline cudaStream_t legacyStream() { return cudaStreamLegacy; }

inline bool meansNoDevice(cudaError_t Error) {
  return Error == cudaErrorInsufficientDriver || Error == cudaErrorNoDevice ||
         Error == cudaErrorStubLibrary;
}

using PointerAttributes = cudaPointerAttributes;

inline bool isDeviceMemory(const PointerAttributes &Of) {
  return Of.type == cudaMemoryTypeDevice || Of.type == cudaMemoryTypeManaged;
}

} // namespace gputaint::api

#endif
