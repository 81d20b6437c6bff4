//===- Vendor.h - HIP's names for what both vendors have --------*- C++ -*-===//
//
// One binary serves ROCm 6 and 7, so it uses only what their interfaces share.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HIP_VENDOR_H
#define GPUTAINT_RUNTIME_HIP_VENDOR_H

#include <hip/hip_runtime_api.h>

#include <string_view>

#define GPU(Name) hip##Name
#define GPU_PRIVATE(Name) __hip##Name

#define GPU_DRIVER(Name) hip##Name
#define GPU_VIRTUAL(Name) hipMem##Name

namespace gputaint::api {

constexpr std::string_view VendorName = "AMD";
constexpr std::string_view VendorLibraries[] = {"libamdhip64.so.7",
                                                "libamdhip64.so.6"};
/// ROCm's libraries launch their kernels through libamdhip64, where each is
/// seen. These also move data by other routes.
constexpr std::string_view ClosedLibraries[] = {
    "libhipfile", "librccl", "librocdecode", "librocjpeg", "librocshmem"};
/// The vendor's own files, whose calls are not watched, start so.
constexpr std::string_view VendorFiles = "libamdhip64 libhsa libamd_comgr";
/// The functions beneath HIP that move data or run code start so.
constexpr std::string_view LowerCalls[] = {
    "hsa_amd_memory_async_copy", "hsa_memory_copy", "hsa_queue_create"};
constexpr std::string_view DeviceCodeSection = ".hip_fatbin";

constexpr bool PoolsAreApart = false;
constexpr bool CopyNodesCanBeRead = false;
constexpr hipMemoryType HostMemoryType = hipMemoryTypeHost,
                        ArrayMemoryType = hipMemoryTypeArray;
constexpr hipError_t NoKernelCodeError = hipErrorNoBinaryForGpu;
constexpr unsigned SparseArrayFlags = 0;
/// Some releases give every axis of a texture the address mode of the first.
constexpr bool HasEdgeForEachAxis = false;

constexpr unsigned FatBinaryMagic = 0x48495046;
constexpr hipDeviceAttribute_t ProcessorCountAttribute =
    hipDeviceAttributeMultiprocessorCount;

inline hipStream_t legacyStream() { return nullptr; }

inline bool meansNoDevice(hipError_t Error) {
  return Error == hipErrorInsufficientDriver || Error == hipErrorNoDevice;
}

/// HIP's functions on edges and its batches of copies are like CUDA 12's.
inline bool hasCuda12Signatures() { return true; }

using PointerAttributes = hipPointerAttribute_t;

/// The memory types were renumbered in ROCm 6; these fields stayed.
inline bool isDeviceMemory(const PointerAttributes &Of) {
  return Of.isManaged || (Of.devicePointer && !Of.hostPointer);
}

} // namespace gputaint::api

#endif
