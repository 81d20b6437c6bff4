//===- Vendor.h - CUDA's names for what both vendors have -------*- C++ -*-===//
//
// runtime/api is compiled once with this header, and once with
// runtime/hip/Vendor.h. Both define the same names, and this one explains them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_CUDA_VENDOR_H
#define GPUTAINT_RUNTIME_CUDA_VENDOR_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <string_view>

/// GPU(Malloc) is a name of the runtime API, and GPU_PRIVATE(RegisterVar) one
/// of the functions that only compiler-generated code calls.
#define GPU(Name) cuda##Name
#define GPU_PRIVATE(Name) __cuda##Name

/// Names of the driver API, and of its virtual memory functions. cuda.h may add
/// a version suffix to the result.
#define GPU_DRIVER(Name) cu##Name
#define GPU_VIRTUAL(Name) cuMem##Name

namespace gputaint::api {

constexpr std::string_view VendorName = "NVIDIA";
constexpr std::string_view VendorLibraries[] = {"libcudart.so.13",
                                                "libcudart.so.12"};
/// The closed libraries. Each calls the driver API through a private copy of
/// libcudart, so the runtime sees none of its work.
constexpr std::string_view ClosedLibraries[] = {
    "libcublas",   "libcudnn",    "libcufft",    "libcufile", "libcurand",
    "libcusolver", "libcusparse", "libcutensor", "libnccl",   "libnpp",
    "libnvinfer",  "libnvjpeg",   "libnvshmem"};
/// The prefixes of the vendor's own files, whose calls into closed libraries
/// are not watched.
constexpr std::string_view VendorFiles = "libcuda.so libcudart libnvidia-";
/// The prefixes of lower-level functions that bypass the runtime. CUDA has
/// none, since VendorCalls.def covers the driver API.
constexpr std::array<std::string_view, 0> LowerCalls;
constexpr std::string_view DeviceCodeSection = ".nv_fatbin";

/// Whether memory from a stream's pool is special, in that a plain free of it
/// does not wait and a reset does not free it.
constexpr bool PoolsAreApart = true;
/// Whether the vendor can say what a graph's copy node does. See CopyNodes.h.
constexpr bool CopyNodesCanBeRead = true;
constexpr CUmemorytype HostMemoryType = CU_MEMORYTYPE_HOST,
                       ArrayMemoryType = CU_MEMORYTYPE_ARRAY;
constexpr cudaError_t NoKernelCodeError = cudaErrorNoKernelImageForDevice;
constexpr unsigned SparseArrayFlags =
    cudaArraySparse | cudaArrayDeferredMapping;
/// Whether each axis of a texture can have its own address mode.
constexpr bool HasEdgeForEachAxis = true;

constexpr unsigned FatBinaryMagic = 0x466243b1;
constexpr cudaDeviceAttr ProcessorCountAttribute =
    cudaDevAttrMultiProcessorCount;

inline cudaStream_t legacyStream() { return cudaStreamLegacy; }

inline bool meansNoDevice(cudaError_t Error) {
  return Error == cudaErrorInsufficientDriver || Error == cudaErrorNoDevice ||
         Error == cudaErrorStubLibrary;
}

/// Whether the program's libcudart has CUDA 12's parameter lists. CUDA 13
/// changed some functions and kept their names: those on a graph's edges gained
/// the edges' data, and batches of copies lost the index of the copy that
/// failed. One runtime serves both versions, so it must ask. This can go with
/// the support for CUDA 12.
bool hasCuda12Signatures();
/// The GPU's driver loads no machine code from a later major version of CUDA
/// than its own. If it is older than this version, it gets the service kernel
/// as PTX alone.
constexpr int OldestDriverForService = CUDART_VERSION / 1000 * 1000;

/// CUDA 13 writes 64 bytes more than the headers of CUDA 12 declare, so a
/// runtime that is built with those needs the padding. It can go with the
/// support for CUDA 12.
struct PointerAttributes : cudaPointerAttributes {
  char RoomForLaterReleases[64];
};

inline bool isDeviceMemory(const PointerAttributes &Of) {
  return Of.type == cudaMemoryTypeDevice || Of.type == cudaMemoryTypeManaged;
}

} // namespace gputaint::api

#endif
