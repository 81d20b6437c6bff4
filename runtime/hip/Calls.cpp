//===- Calls.cpp - The calls that only HIP has in this form ---------------===//

#include "runtime/api/Calls.h"

using namespace gputaint::api;
using gputaint::Allocation;

// Older headers lack these.
struct hipLaunchConfig_st; // NOLINT(readability-identifier-naming)
struct hipGraphNodeParams; // NOLINT(readability-identifier-naming)

namespace {

/// ROCm 7 made this parameter const.
using HostSource = std::conditional_t<
    std::is_invocable_v<decltype(hipMemcpyHtoD), void *, const void *, size_t>,
    const void *, void *>;

/// Each of HIP's frees takes every kind of allocation.
template <typename Fn> Status releaseAny(void *Pointer, Fn Call) {
  return release(Pointer,
                 {Allocation::Device, Allocation::Managed, Allocation::Pinned},
                 Call);
}

} // namespace

/// The device must see this memory change while a kernel runs.
Status gputaint::api::allocateMapped(void **Out, size_t Size) {
  return REAL_AS(HostMalloc, (void **, size_t, unsigned))(
      Out, Size, hipHostMallocMapped | hipHostMallocCoherent);
}

Status gputaint::api::freePinned(void *Pointer) {
  return REAL(HostFree)(Pointer);
}

INTERPOSE(ExtMallocWithFlags, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size))
INTERPOSE(MemAllocPitch,
          (void **Out, size_t *Pitch, size_t Width, size_t Rows,
           unsigned Element),
          (Out, Pitch, Width, Rows, Element),
          allocatedRows(Call(), Out, Pitch, Rows))
INTERPOSE(HostMalloc, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Pinned))
INTERPOSE(MemAllocHost, (void **Out, size_t Size), (Out, Size),
          allocated(Call(), Out, Size, Allocation::Pinned))

INTERPOSE(Free, (void *Pointer), (Pointer), releaseAny(Pointer, Call))
INTERPOSE(FreeHost, (void *Pointer), (Pointer), releaseAny(Pointer, Call))
INTERPOSE(HostFree, (void *Pointer), (Pointer), releaseAny(Pointer, Call))

INTERPOSE_TRANSFER(MemcpyHtoD, (void *To, HostSource From, size_t Size),
                   (To, From, Size), (To, From, Size))
INTERPOSE_TRANSFER(MemcpyDtoH, (void *To, void *From, size_t Size),
                   (To, From, Size), (To, From, Size))
INTERPOSE_TRANSFER(MemcpyDtoD, (void *To, void *From, size_t Size),
                   (To, From, Size), (To, From, Size))
INTERPOSE(MemcpyWithStream,
          (void *To, const void *From, size_t Size, hipMemcpyKind Kind,
           Queue In),
          (To, From, Size, Kind, In),
          transfer(
              Call, [&] { return (gputaint::Transfer{To, From, Size}); }, In,
              true))

/// A fill with words of type \p Word.
#define INTERPOSE_FILLS(Bits, Word)                                            \
  INTERPOSE_TRANSFER(MemsetD##Bits, (void *To, Word Value, size_t Count),      \
                     (To, Value, Count), (To, nullptr, Count * sizeof(Word)))

INTERPOSE_FILLS(8, unsigned char)
INTERPOSE_FILLS(16, unsigned short)
INTERPOSE_FILLS(32, int)

INTERPOSE_LAUNCH(LaunchCooperativeKernel, unsigned)
INTERPOSE(LaunchByPtr, (const void *Stub), (Stub), launch(Stub, nullptr, Call))
INTERPOSE(LaunchKernelExC,
          (const hipLaunchConfig_st *Config, const void *Stub,
           void **Arguments),
          (Config, Stub, Arguments), launch(Stub, nullptr, Call))
INTERPOSE(ExtLaunchKernel,
          (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,
           size_t Shared, Queue In, hipEvent_t Start, hipEvent_t Stop,
           int Flags),
          (Stub, Grid, Block, Arguments, Shared, In, Start, Stop, Flags),
          launch(Stub, In, Call))

INTERPOSE(CtxSynchronize, (), (), synchronized(Call()))

INTERPOSE(GraphInstantiate,
          (hipGraphExec_t * Exec, hipGraph_t G, hipGraphNode_t *Bad, char *Log,
           size_t Size),
          (Exec, G, Bad, Log, Size),
          instantiate(Exec, G, false,
                      [&](hipGraph_t Own) { return G = Own, Call(); }))
INTERPOSE(GraphExecUpdate,
          (hipGraphExec_t Exec, hipGraph_t G, hipGraphNode_t *Bad,
           hipGraphExecUpdateResult *Outcome),
          (Exec, G, Bad, Outcome),
          instantiate(&Exec, G, true,
                      [&](hipGraph_t Own) { return G = Own, Call(); }))
INTERPOSE_NODE(GraphExecNodeSetParams, hipGraphNodeParams *,
               changedUnknown(Call(), Exec))

INTERPOSE(MemMap,
          (void *At, size_t Size, size_t Offset,
           hipMemGenericAllocationHandle_t Handle, unsigned long long Flags),
          (At, Size, Offset, Handle, Flags),
          mapped(Call(), At, Size, Offset, Handle))
INTERPOSE(MemUnmap, (void *At, size_t Size), (At, Size),
          (unmapping(At, Size), Call()))
INTERPOSE(MemRelease, (hipMemGenericAllocationHandle_t Handle), (Handle),
          (releasing(Handle), Call()))
