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

namespace gputaint::api {

constexpr std::string_view VendorName = "NVIDIA";
constexpr std::string_view VendorLibraries[] = {"libcudart.so.13",
                                                "libcudart.so.12"};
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
constexpr cudaError_t NoKernelCodeError = cudaErrorNoKernelImageForDevice;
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

/// CUDA 13 changed the parameters of some functions and kept their names: the
/// functions on a graph's edges gained the edges' data, and batches of copies
/// lost the index of the copy that failed. One runtime serves both major
/// versions, so this asks the library that the program has.
bool hasCuda12Signatures();
/// A driver loads no machine code from a later major version than its own. An
/// older driver than this gets the runtime's kernel as PTX alone.
constexpr int OldestDriverForService = CUDART_VERSION / 1000 * 1000;

/// CUDA 13 fills in 64 bytes more than the headers of CUDA 12 declare.
struct PointerAttributes : cudaPointerAttributes {
  char RoomForLaterReleases[64];
};

inline bool isDeviceMemory(const PointerAttributes &Of) {
  return Of.type == cudaMemoryTypeDevice || Of.type == cudaMemoryTypeManaged;
}

} // namespace gputaint::api

#endif
