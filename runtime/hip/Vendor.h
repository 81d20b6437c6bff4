//===- Vendor.h - HIP's names for what both vendors have --------*- C++ -*-===//
//
// runtime/cuda/Vendor.h defines the same names for CUDA, and explains them. One
// binary serves ROCm 6 and 7, so it uses only what their interfaces share.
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
/// ROCm's libraries launch their kernels through libamdhip64, where the runtime
/// sees each launch. Only these also move data in ways that it cannot see.
constexpr std::string_view ClosedLibraries[] = {
    "libhipfile", "librccl", "librocdecode", "librocjpeg", "librocshmem"};
/// The prefixes of the vendor's own files, whose calls are not watched.
constexpr std::string_view VendorFiles = "libamdhip64 libhsa libamd_comgr";
/// The prefixes of the functions beneath HIP that move data or run code.
constexpr std::string_view LowerCalls[] = {
    "hsa_amd_memory_async_copy", "hsa_memory_copy", "hsa_queue_create"};
constexpr std::string_view DeviceCodeSection = ".hip_fatbin";

constexpr bool PoolsAreApart = false;
constexpr bool CopyNodesCanBeRead = false;
constexpr hipMemoryType HostMemoryType = hipMemoryTypeHost,
                        ArrayMemoryType = hipMemoryTypeArray;
constexpr hipError_t NoKernelCodeError = hipErrorNoBinaryForGpu;
constexpr unsigned SparseArrayFlags = 0;
/// Some releases of ROCm give every axis of a texture the address mode of the
/// first, so a texture whose axes differ cannot be followed.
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

/// This avoids the field for the memory type, whose values were renumbered in
/// ROCm 6.
inline bool isDeviceMemory(const PointerAttributes &Of) {
  return Of.isManaged || (Of.devicePointer && !Of.hostPointer);
}

} // namespace gputaint::api

#endif
