//===- Vendor.h - The emulated NVIDIA card: an sm_90 ------------*- C++ -*-===//
//
// The code in api/ is written once for both vendors, in terms of this header or
// hip/Vendor.h. Each gives the macros that spell its vendor's names, constants
// for the ways in which the two libraries behave differently, and the limits of
// the card that is emulated.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_CUDA_VENDOR_H
#define GPUTAINT_EMULATOR_CUDA_VENDOR_H

#include "emulator/exec/State.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

// The headers of CUDA 12 rename these functions with macros. The emulator
// defines both names of each.
#undef cudaGetDeviceProperties
#undef cudaStreamGetCaptureInfo

#define GPU(Name) cuda##Name
#define GPU_PRIVATE(Name) __cuda##Name
/// Names a function of the driver API. The macros in cuda.h then add its
/// version, such as `_v2`.
#define GPU_DRIVER(Name) cu##Name
#define GPU_VIRTUAL(Name) cuMem##Name
#define GPU_ERROR_UNLOADING cudaErrorCudartUnloading
#define GPU_ERROR_BAD_FORMAT cudaErrorInvalidChannelDescriptor
#define GPU_ERROR_BAD_BINARY cudaErrorInvalidKernelImage
#define GPU_ERROR_NO_BINARY cudaErrorNoKernelImageForDevice
#define GPU_ERROR_TIMEOUT cudaErrorLaunchTimeout
#define GPU_ERROR_STACK_OVERFLOW cudaErrorHardwareStackError

namespace gputaint::emu {

using LimitKind = cudaLimit;
using MappedProperties = CUmemAllocationProp;
using CacheKind = cudaFuncCache;

/// Returns whether the program was built with CUDA 12, and not 13. Some
/// functions kept their names in CUDA 13 but changed their parameters; see
/// Cuda12.cpp.
bool hasCuda12Signatures();
int runtimeVersion();

/// Whether a call that succeeds resets the thread's last error.
constexpr bool SuccessClearsLastError = false;
/// Whether code is loaded at its first use, which waits for the context.
constexpr bool LoadsLazily = true;
/// Whether memory pools belong to the device, and not to a context. Their
/// memory then outlives a context, and freeing it does not wait.
constexpr bool PoolsOutliveContexts = true;
/// Whether a kernel node keeps its grid's identifier from replay to replay.
constexpr bool ReplaysKeepGridId = true;
/// Whether an event can be recorded only in the context that created it.
constexpr bool EventsKeepToContext = true;
/// Whether a device-wide wait or a synchronous copy invalidates every capture
/// of the process, whatever its mode and its device.
constexpr bool WaitsInvalidateAllCaptures = false;
/// Whether the parameters of a node that makes a linear copy can be read.
constexpr bool DescribesLinearCopies = true;
/// Whether the API knows which device owns the memory of a module that lies
/// outside the registered variables.
constexpr bool KnowsModuleMemory = true;
/// Whether an asynchronous copy to or from a symbol calls the library's own
/// exported linear copy, so that an interposer sees a second call.
constexpr bool SymbolCopiesReenter = false;
constexpr int LeastPriority = 0, GreatestPriority = -5;

constexpr uint32_t DefaultSharedLimit = 48 << 10, OptInSharedLimit = 227 << 10;
constexpr uint32_t ReservedShared = SharedReservedBytes;
constexpr int SharedPerProcessor = OptInSharedLimit + ReservedShared;
constexpr int ThreadsPerProcessor = 2048, BlocksPerProcessor = 32;
constexpr unsigned MaxBlockDepth = 64, MaxGridHeight = UINT16_MAX;
constexpr uint64_t MaxGridThreads = UINT64_MAX;

inline unsigned warpSize() { return NVIDIAWarpSize; }
inline cudaStream_t legacyHandle() { return cudaStreamLegacy; }

} // namespace gputaint::emu

#endif
