//===- Calls.cpp - The calls that only CUDA has in this form --------------===//

#include "runtime/api/Calls.h"
#include "runtime/api/Arrays.h"

using namespace gputaint::api;
using gputaint::Allocation;

Status gputaint::api::allocateMapped(void **Out, size_t Size) {
  return REAL(HostAlloc)(Out, Size, cudaHostAllocMapped);
}

Status gputaint::api::freePinned(void *Pointer) {
  return REAL(FreeHost)(Pointer);
}

INTERPOSE(Free, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Device, Allocation::Managed}, Call))
INTERPOSE(FreeHost, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Pinned}, Call))

INTERPOSE_LAUNCH(LaunchCooperativeKernel, size_t)
INTERPOSE_TWINS(LaunchKernelExC, _ptsz,
                (const cudaLaunchConfig_t *Config, const void *Stub,
                 void **Arguments),
                (Config, Stub, Arguments),
                launchAsConfigured(Config, Stub, Arguments, Default, Call))

/// What nvcc 13 emits.
#define INTERPOSE_PRIVATE_LAUNCH(Symbol, DefaultStream)                        \
  INTERPOSE_SYMBOL(Symbol, DefaultStream,                                      \
                   (const void *Stub, dim3 Grid, dim3 Block, void **Arguments, \
                    size_t Shared, Queue In),                                  \
                   (Stub, Grid, Block, Arguments, Shared, In),                 \
                   (Shared = fitShared(Stub, Shared),                          \
                    launch(describeLaunch(Stub, Grid, Block, Arguments),       \
                           In ? In : Default, Call)))

INTERPOSE_PRIVATE_LAUNCH(__cudaLaunchKernel, legacyStream())
INTERPOSE_PRIVATE_LAUNCH(__cudaLaunchKernel_ptsz, cudaStreamPerThread)

INTERPOSE(GraphInstantiate,
          (cudaGraphExec_t * Exec, cudaGraph_t G, unsigned long long Flags),
          (Exec, G, Flags), instantiate(Exec, G, false, [&](cudaGraph_t Own) {
            return G = Own, Call();
          }))
INTERPOSE_TWINS(GraphInstantiateWithParams, _ptsz,
                (cudaGraphExec_t * Exec, cudaGraph_t G,
                 cudaGraphInstantiateParams *How),
                (Exec, G, How),
                instantiate(Exec, G, false,
                            [&](cudaGraph_t Own) { return G = Own, Call(); }))
INTERPOSE(GraphExecUpdate,
          (cudaGraphExec_t Exec, cudaGraph_t G,
           cudaGraphExecUpdateResultInfo *Outcome),
          (Exec, G, Outcome), instantiate(&Exec, G, true, [&](cudaGraph_t Own) {
            return G = Own, Call();
          }))
INTERPOSE_NODE(GraphExecNodeSetParams, cudaGraphNodeParams *,
               changedUnknown(Call(), Exec))
INTERPOSE_NODE(GraphExecExternalSemaphoresSignalNodeSetParams,
               const cudaExternalSemaphoreSignalNodeParams *, Call())
INTERPOSE_NODE(GraphExecExternalSemaphoresWaitNodeSetParams,
               const cudaExternalSemaphoreWaitNodeParams *, Call())

INTERPOSE_TWINS(MemcpyArrayToArray, _ptds,
                (cudaArray_t To, size_t ToX, size_t ToY, cudaArray_const_t From,
                 size_t X, size_t Y, size_t Size, cudaMemcpyKind Kind),
                (To, ToX, ToY, From, X, Y, Size, Kind),
                transfer(
                    Call,
                    [&] { return between({To, ToX, ToY}, {From, X, Y}, Size); },
                    Default, true))
