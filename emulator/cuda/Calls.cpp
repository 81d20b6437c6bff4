//===- Calls.cpp - The calls that only CUDA has in this form --------------===//
//
// The functions that CUDA's runtime API shares with HIP are in api/. These are
// the ones that HIP lacks, or has with other parameters or other behaviour.
//
//===----------------------------------------------------------------------===//

#include "common/ExportedCall.h"
#include "emulator/api/Captures.h"

#include <cstring>

using namespace gputaint::emu;
using Kind = Heap::Kind;

// These hints have other parameters in each major version, and change nothing.
UNTYPED(cudaMemPrefetchAsync, ) { return succeed(); }
UNTYPED(cudaMemPrefetchAsync_v2, ) { return succeed(); }
UNTYPED(cudaMemAdvise, ) { return succeed(); }
UNTYPED(cudaMemAdvise_v2, ) { return succeed(); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Out,
                                     const void *Pointer) {
  return call([&](Device &D) {
    cudaPointerAttributes Result = {};
    Result.device = cudaInvalidDeviceId;
    if (std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer))) {
      Result.type = cudaMemoryTypeDevice;
      Result.device = B->Owner->Ordinal;
      Result.devicePointer = const_cast<void *>(Pointer);
      if (!(B->Address & DeviceTag)) {
        Result.type = B->Type == Kind::Managed ? cudaMemoryTypeManaged
                                               : cudaMemoryTypeHost;
        Result.hostPointer = Result.devicePointer;
      }
    }
    if (!Out)
      return cudaErrorInvalidValue;
    // Write only as far as CUDA 12's structure goes, since the program may have
    // been built with it. CUDA 13 has only added reserved space.
    std::memcpy(Out, &Result,
                offsetof(cudaPointerAttributes, hostPointer) + sizeof(void *));
    return Success;
  });
}

cudaError_t cudaFree(void *Pointer) {
  return release(Pointer, {Kind::Device, Kind::Pooled, Kind::Managed});
}

cudaError_t cudaFreeHost(void *Pointer) {
  return release(Pointer, {Kind::Pinned});
}

EMULATOR_EXPORT void __cudaRegisterFatBinaryEnd(void ** /*Handle*/) {}

// The registration code of a relocatable program refers to these functions even
// if it never calls them, so they must exist for it to link.
EMULATOR_EXPORT void __cudaRegisterManagedVar() {
  printError("__managed__ variables are not supported");
}
EMULATOR_EXPORT void __cudaRegisterSurface() {}
EMULATOR_EXPORT void __cudaRegisterTexture() {}

cudaError_t cudaGetKernel(cudaKernel_t *Out, const void *Stub) {
  return callWithoutContext([&](Device &D) {
    std::shared_ptr<Registry::Kernel> K = D.Modules.kernel(Stub);
    return K ? setOutput(Out, reinterpret_cast<cudaKernel_t>(&K->KernelHandle))
             : cudaErrorInvalidDeviceFunction;
  });
}

// The handle of a function, unlike that of a kernel, stands for code that a
// context has loaded. Asking for the attributes loads it.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Out, const void *Stub) {
  cudaFuncAttributes Unused;
  if (Status Error = cudaFuncGetAttributes(&Unused, Stub))
    return Error;
  return succeedWith(Out,
                     reinterpret_cast<cudaFunction_t>(
                         &Device::get().Modules.kernel(Stub)->FunctionHandle));
}

// nvcc 13 makes these two calls for each launch with `<<<>>>`.
UNTYPED(__cudaGetKernel, cudaKernel_t *Out, const void *Stub) {
  return cudaGetKernel(Out, Stub);
}
UNTYPED(__cudaLaunchKernel, cudaKernel_t Kernel, dim3 Grid, dim3 Block,
        void **Arguments, size_t SharedBytes, cudaStream_t Stream) {
  return launch(Kernel, Grid, Block, Arguments, SharedBytes, Stream, false);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *Config,
                                const void *Key, void **Arguments) {
  if (!Config)
    return recordError(cudaErrorInvalidValue);
  bool Cooperative = false;
  for (const cudaLaunchAttribute &A :
       llvm::ArrayRef(Config->attrs, Config->numAttrs)) {
    Cooperative |= A.id == cudaLaunchAttributeCooperative && A.val.cooperative;
    if (A.id == cudaLaunchAttributeClusterDimension)
      return refuseClusters();
  }
  return launch(Key, Config->gridDim, Config->blockDim, Arguments,
                Config->dynamicSmemBytes, Config->stream, Cooperative);
}

cudaError_t cudaLaunchCooperativeKernel(const void *Key, dim3 Grid, dim3 Block,
                                        void **Arguments, size_t SharedBytes,
                                        cudaStream_t Stream) {
  return launch(Key, Grid, Block, Arguments, SharedBytes, Stream, true);
}

// CUDA 12 has two forms of this call, `_v2` and `_v3`. CUDA 13 gives the later
// one the plain name.
UNTYPED(cudaStreamGetCaptureInfo_v2, cudaStream_t Stream,
        cudaStreamCaptureStatus *State, unsigned long long *Id,
        cudaGraph_t *Into, const cudaGraphNode_t **Last, size_t *Count) {
  return describeCapture(Stream, State, Id, Into, Last, Count);
}
UNTYPED(cudaStreamGetCaptureInfo, cudaStream_t Stream,
        cudaStreamCaptureStatus *State, unsigned long long *Id,
        cudaGraph_t *Into, const cudaGraphNode_t **Last,
        const cudaGraphEdgeData **Edges, size_t *Count) {
  // Every edge is of the default kind, which is all zeros.
  thread_local std::vector<cudaGraphEdgeData> Defaults;
  size_t Found = 0;
  Status Error = describeCapture(Stream, State, Id, Into, Last, &Found);
  if (Edges) {
    Defaults.resize(Found);
    *Edges = Defaults.data();
  }
  (void)setOutput(Count, Found);
  return Error;
}
GPUTAINT_EXPORT_AS("cudaStreamGetCaptureInfo_v3",
                   &EMULATED(cudaStreamGetCaptureInfo))

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Out, cudaGraph_t From,
                                 unsigned long long /*Flags*/) {
  return instantiate(Out, From);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Exec, cudaGraph_t From,
                                cudaGraphExecUpdateResultInfo *Outcome) {
  bool Done = update(Exec, From);
  (void)setOutput(Outcome, cudaGraphExecUpdateResultInfo{
                               Done ? cudaGraphExecUpdateSuccess
                                    : cudaGraphExecUpdateErrorTopologyChanged,
                               nullptr, nullptr});
  return recordError(Done ? Success : cudaErrorGraphExecUpdateFailure);
}
