//===- Vendor.h - The emulated AMD card -------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_HIP_VENDOR_H
#define GPUTAINT_EMULATOR_HIP_VENDOR_H

#include "emulator/exec/State.h"

// The per-thread twins are declared with C++ linkage in some releases.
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
/// HIP's functions on edges and its batches of copies are like CUDA 12's.
inline bool hasCuda12Signatures() { return true; }

constexpr bool SuccessClearsLastError = HIP_VERSION_MAJOR < 7;
// cuda/Vendor.h says what these mean.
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

/// The card is the one that the program's first module was built for.
unsigned warpSize();
inline hipStream_t legacyHandle() { return reinterpret_cast<hipStream_t>(1); }

} // namespace gputaint::emu

#endif
