//===- Vendor.h - CUDA's names for what both vendors have -------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_CUDA_VENDOR_H
#define GPUTAINT_RUNTIME_CUDA_VENDOR_H

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <string_view>

#define GPU(Name) cuda##Name
#define GPU_PRIVATE(Name) __cuda##Name
/// The twin that `--default-stream per-thread` selects.
#define GPU_TWIN(Name, Suffix) cuda##Name##Suffix

/// A function of the driver API. Its header adds any version to the name.
#define GPU_DRIVER(Name) cu##Name
/// Expands to its arguments, if such functions have per-thread twins.
#define GPU_DRIVER_TWIN(...) __VA_ARGS__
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
/// The driver API's calls that move data, share it or run code start so.
constexpr std::string_view LowerCalls =
    "cuGetProcAddress cuGraphLaunch cuIpcGetMem cuLaunch cuMemAlloc cuMemcpy "
    "cuMemset cuMemExport cuMemMap cuSurfObjectCreate cuTexObjectCreate "
    "cuMemBatchDecompress cuMemGetHandleForAddressRange cuMemPoolExportPointer "
    "cuMulticastBind";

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
