//===- Calls.cpp - The calls that only HIP has in this form ---------------===//
//
// The functions that HIP shares with CUDA are in api/. These are the ones that
// CUDA lacks, or has with other parameters or other behaviour.
//
//===----------------------------------------------------------------------===//

#include "common/DriverCopies.h"
#include "emulator/api/Captures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cstring>

using namespace gputaint::emu;
using Kind = Heap::Kind;

namespace {

Architecture architecture() {
  // Asking about the card must not give the thread a context.
  Device &D = Device::get();
  llvm::SaveAndRestore Asking(CurrentContext,
                              &D.primaryContext(currentDevice()));
  return D.Modules.architecture().value_or(Architecture{"gfx942", MaxWarpSize});
}

hipDeviceProp_t properties(const Device &D) {
  hipDeviceProp_t P = {};
  Architecture Card = architecture();
  std::snprintf(P.name, sizeof P.name, "gputaint emulator");
  std::snprintf(P.gcnArchName, sizeof P.gcnArchName, "%s", Card.Name.c_str());
  // In a name such as gfx942, the last two digits are hexadecimal, and those
  // before them are the major version.
  llvm::StringRef Digits = llvm::StringRef(Card.Name).substr(3);
  llvm::to_integer(Digits.drop_back(2), P.major);
  llvm::to_integer(Digits.take_back(2).take_front(), P.minor, 16);
  P.totalGlobalMem = D.Memory.capacity();
  P.totalConstMem = P.memPitch = P.maxGridSize[0] = INT32_MAX;
  P.multiProcessorCount = int(D.Settings.Processors);
  P.clockRate = 1'000'000;
  P.warpSize = int(Card.WarpSize);
  P.maxThreadsPerBlock = P.maxThreadsDim[0] = P.maxThreadsDim[1] =
      P.maxThreadsDim[2] = MaxBlockThreads;
  P.maxGridSize[1] = P.maxGridSize[2] = MaxGridHeight;
  P.maxThreadsPerMultiProcessor = ThreadsPerProcessor;
  P.regsPerBlock = 64 << 10;
  P.sharedMemPerBlock = P.maxSharedMemoryPerMultiProcessor = DefaultSharedLimit;
  P.textureAlignment = 256;
  P.canMapHostMemory = P.managedMemory = P.concurrentManagedAccess = 1;
  return P;
}

/// Returns the value of the attribute \p Wanted. Any that is not listed is
/// zero, which says that the feature is absent.
int attribute(const hipDeviceProp_t &P, hipDeviceAttribute_t Wanted) {
  const std::pair<hipDeviceAttribute_t, size_t> Values[] = {
      {hipDeviceAttributeComputeCapabilityMajor, P.major},
      {hipDeviceAttributeComputeCapabilityMinor, P.minor},
      {hipDeviceAttributeTotalConstantMemory, P.totalConstMem},
      {hipDeviceAttributeMultiprocessorCount, P.multiProcessorCount},
      {hipDeviceAttributeWarpSize, P.warpSize},
      {hipDeviceAttributeMaxThreadsPerBlock, P.maxThreadsPerBlock},
      {hipDeviceAttributeMaxBlockDimX, P.maxThreadsDim[0]},
      {hipDeviceAttributeMaxBlockDimY, P.maxThreadsDim[1]},
      {hipDeviceAttributeMaxBlockDimZ, P.maxThreadsDim[2]},
      {hipDeviceAttributeMaxGridDimX, P.maxGridSize[0]},
      {hipDeviceAttributeMaxGridDimY, P.maxGridSize[1]},
      {hipDeviceAttributeMaxGridDimZ, P.maxGridSize[2]},
      {hipDeviceAttributeMaxPitch, P.memPitch},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor,
       P.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxRegistersPerBlock, P.regsPerBlock},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, P.sharedMemPerBlock},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
       P.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributeTextureAlignment, P.textureAlignment},
      {hipDeviceAttributeCanMapHostMemory, P.canMapHostMemory},
      {hipDeviceAttributeManagedMemory, P.managedMemory},
      {hipDeviceAttributeConcurrentManagedAccess, P.concurrentManagedAccess},
      {hipDeviceAttributeClockRate, P.clockRate},
  };
  const auto *Found =
      llvm::find_if(Values, [&](auto Row) { return Row.first == Wanted; });
  return Found == std::end(Values) ? 0 : int(Found->second);
}

template <typename Described>
Status copy(const Described *Copy, hipStream_t Stream, bool Async) {
  return Copy ? copyVolume(gputaint::fromDriverCopy(*Copy, hipMemoryTypeHost,
                                                    hipMemoryTypeArray),
                           Stream, Async, true)
              : recordError(hipErrorInvalidValue);
}

Status releaseAny(void *Pointer) {
  return release(Pointer,
                 {Kind::Device, Kind::Pooled, Kind::Managed, Kind::Pinned});
}

} // namespace

unsigned gputaint::emu::warpSize() { return architecture().WarpSize; }

Status hipGetDeviceProperties(hipDeviceProp_t *Out, int Ordinal) {
  return onDevice(Ordinal,
                  [&](Device &D) { return setOutput(Out, properties(D)); });
}

Status hipDeviceGetAttribute(int *Out, hipDeviceAttribute_t Wanted,
                             int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    return setOutput(Out, attribute(properties(D), Wanted));
  });
}

Status hipPointerGetAttributes(hipPointerAttribute_t *Out,
                               const void *Pointer) {
  return call([&](Device &D) {
    hipPointerAttribute_t Result = {};
    // ROCm 6 renamed the first field, so the fields are bound by position.
    auto &[Type, Ordinal, OnDevice, OnHost, IsManaged, Flags] = Result;
    std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
    if (!B) {
      Ordinal = hipInvalidDeviceId;
      return HIP_VERSION_MAJOR < 6 ? hipErrorInvalidValue
                                   : setOutput(Out, Result);
    }
    OnDevice = const_cast<void *>(Pointer);
    OnHost = B->Address & DeviceTag ? nullptr : OnDevice;
    Type = OnHost ? hipMemoryTypeHost : hipMemoryTypeDevice;
    Ordinal =
        hasUnknownOwner(D, *B, addressOf(Pointer)) ? 0 : B->Owner->Ordinal;
    IsManaged = B->Type == Kind::Managed;
    return setOutput(Out, Result);
  });
}

Status hipPointerGetAttribute(void *Out, hipPointer_attribute Wanted,
                              hipDeviceptr_t Pointer) {
  return call([&](Device &D) {
    if (Wanted != HIP_POINTER_ATTRIBUTE_DEVICE_POINTER)
      return hipErrorNotSupported;
    return D.Memory.find(addressOf(Pointer))
               ? setOutput(static_cast<void **>(Out), Pointer)
               : hipErrorInvalidValue;
  });
}

Status hipInit(unsigned /*Flags*/) { return succeed(); }

Status hipMemPrefetchAsync(const void * /*Pointer*/, size_t /*Size*/,
                           int /*To*/, hipStream_t /*Stream*/) {
  return succeed();
}

Status hipMemAdvise(const void * /*Pointer*/, size_t /*Size*/,
                    hipMemoryAdvise /*Advice*/, int /*Where*/) {
  return succeed();
}

Status hipHostMalloc(void **Out, size_t Size, unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Pinned);
}

Status hipExtMallocWithFlags(void **Out, size_t Size, unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Device);
}

Status hipFree(void *Pointer) { return releaseAny(Pointer); }
Status hipFreeHost(void *Pointer) { return releaseAny(Pointer); }
Status hipHostFree(void *Pointer) { return releaseAny(Pointer); }

Status hipMemcpyWithStream(void *To, const void *From, size_t Size,
                           hipMemcpyKind Direction, hipStream_t Stream) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    Status Error = hipMemcpyAsync(To, From, Size, Direction, Stream);
    return Error || isCapturing(In)
               ? Error
               : waitFor(D, D.Streams.last(In.Id), *In.Owner);
  });
}

Status hipMemcpyParam2D(const hip_Memcpy2D *Copy) {
  return copy(Copy, nullptr, false);
}
Status hipMemcpyParam2DAsync(const hip_Memcpy2D *Copy, hipStream_t Stream) {
  return copy(Copy, Stream, true);
}
Status hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *Copy) {
  return copy(Copy, nullptr, false);
}
Status hipDrvMemcpy3D(const HIP_MEMCPY3D *Copy) {
  return copy(Copy, nullptr, false);
}
Status hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *Copy, hipStream_t Stream) {
  return copy(Copy, Stream, true);
}

UNTYPED(hipModuleLaunchKernel, const void *Key, unsigned GridX, unsigned GridY,
        unsigned GridZ, unsigned BlockX, unsigned BlockY, unsigned BlockZ,
        unsigned Shared, hipStream_t Stream, void **Arguments, void **Extra) {
  return launchFunction(Key, {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ},
                        Arguments, Extra, Shared, Stream, false);
}

UNTYPED(hipModuleLaunchCooperativeKernel, const void *Key, unsigned GridX,
        unsigned GridY, unsigned GridZ, unsigned BlockX, unsigned BlockY,
        unsigned BlockZ, unsigned Shared, hipStream_t Stream,
        void **Arguments) {
  return launch(Key, {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, Arguments,
                Shared, Stream, true);
}

Status hipStreamGetCaptureInfo(hipStream_t Stream,
                               hipStreamCaptureStatus *State,
                               unsigned long long *Id) {
  return describeCapture(Stream, State, Id, nullptr, nullptr, nullptr);
}

Status hipStreamGetCaptureInfo_v2(hipStream_t Stream,
                                  hipStreamCaptureStatus *State,
                                  unsigned long long *Id, hipGraph_t *Into,
                                  const hipGraphNode_t **Last, size_t *Count) {
  return describeCapture(Stream, State, Id, Into, Last, Count);
}

Status hipGraphInstantiate(hipGraphExec_t *Out, hipGraph_t From,
                           hipGraphNode_t * /*Bad*/, char * /*Log*/,
                           size_t /*Size*/) {
  return instantiate(Out, From);
}

Status hipGraphExecUpdate(hipGraphExec_t Exec, hipGraph_t From,
                          hipGraphNode_t * /*Bad*/,
                          hipGraphExecUpdateResult *Outcome) {
  bool Done = update(Exec, From);
  (void)setOutput(Outcome, Done ? hipGraphExecUpdateSuccess
                                : hipGraphExecUpdateErrorTopologyChanged);
  return recordError(Done ? Success : hipErrorGraphExecUpdateFailure);
}
