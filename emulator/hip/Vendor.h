//===- Vendor.h - The emulated AMD card -------------------------*- C++ -*-===//
//
// This is HIP's counterpart of cuda/Vendor.h, which explains the macros and the
// constants.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_HIP_VENDOR_H
#define GPUTAINT_EMULATOR_HIP_VENDOR_H

#include "emulator/exec/State.h"

// This keeps out the header that declares the per-thread twins. Some releases
// of ROCm give them C++ linkage there, which would clash with the emulator's.
#define HIP_INCLUDE_HIP_HIP_RUNTIME_PT_API_H
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#define GPU(Name) hip##Name
#define GPU_PRIVATE(Name) __hip##Name
#define GPU_DRIVER(Name) hip##Name
#define GPU_VIRTUAL(Name) hipMem##Name
#define GPU_ERROR_UNLOADING hipErrorDeinitialized
#define GPU_ERROR_BAD_FORMAT hipErrorInvalidValue
#define GPU_ERROR_BAD_BINARY hipErrorInvalidImage
#define GPU_ERROR_NO_BINARY hipErrorNoBinaryForGpu
#define GPU_ERROR_TIMEOUT hipErrorLaunchTimeOut
#define GPU_ERROR_STACK_OVERFLOW hipErrorIllegalAddress

namespace gputaint::emu {

using LimitKind = hipLimit_t;
using MappedProperties = hipMemAllocationProp;
using CacheKind = hipFuncCache_t;

inline int runtimeVersion() { return HIP_VERSION; }
/// HIP's functions on a graph's edges, and its batched copies, have the same
/// parameters as those of CUDA 12.
inline bool hasCuda12Signatures() { return true; }

constexpr bool SuccessClearsLastError = HIP_VERSION_MAJOR < 7;
constexpr bool LoadsLazily = false;
constexpr bool PoolsOutliveContexts = false;
constexpr bool ReplaysKeepGridId = false;
constexpr bool EventsKeepToContext = false;
constexpr bool WaitsInvalidateAllCaptures = true;
constexpr bool DescribesLinearCopies = false;
constexpr bool KnowsModuleMemory = false;
constexpr bool SymbolCopiesReenter = true;
constexpr int LeastPriority = 1, GreatestPriority = -1;

constexpr uint32_t DefaultSharedLimit = 64 << 10, OptInSharedLimit = 64 << 10;
constexpr uint32_t ReservedShared = 0;
constexpr int SharedPerProcessor = OptInSharedLimit;
constexpr int ThreadsPerProcessor = 2048, BlocksPerProcessor = 32;
constexpr unsigned MaxBlockDepth = 1024, MaxGridHeight = 1 << 16;
constexpr uint64_t MaxGridThreads = UINT32_MAX;

/// Returns the wave size of the emulated card, which is the one that the
/// program's first module was built for.
unsigned warpSize();
inline hipStream_t legacyHandle() { return reinterpret_cast<hipStream_t>(1); }

} // namespace gputaint::emu

#endif
