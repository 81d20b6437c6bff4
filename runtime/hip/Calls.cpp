//===- Calls.cpp - The calls that only HIP has in this form ---------------===//

#include "runtime/api/DriverCalls.h"

using namespace gputaint::api;
using gputaint::Allocation;

// Older headers lack these.
// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
struct hipGraphNodeParams;
struct LaunchConfig {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  Queue stream;
  void *attrs;
  unsigned numAttrs;
};
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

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

/// ROCm 6 changed these structures, and renumbered their memory types.
template <typename Described> Transfers slicesOf(const Described *Copy) {
  constexpr int Rocm6 = 60'000'000;
  KeepLastError Hidden;
  int Version = 0;
  if (REAL(RuntimeGetVersion)(&Version) != Success ||
      (Version < Rocm6) != (HIP_VERSION < Rocm6))
    return std::nullopt;
  return gputaint::api::slicesOf(Copy, hipMemoryTypeHost, hipMemoryTypeArray);
}

/// Takes a launch whose grid is counted in threads. Where the last block is
/// partial, both sizes count as unknown.
gputaint::KernelLaunch inBlocks(gputaint::KernelLaunch Launch) {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    uint32_t &Grid = Launch.Grid[Axis], &Block = Launch.Block[Axis];
    if (Block != 0 && Grid % Block == 0)
      Grid /= Block;
    else
      Grid = Block = 0;
  }
  return Launch;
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
DRIVER_SLICES(hipMemcpyParam2D, hipMemcpyParam2DAsync,
              (const hip_Memcpy2D *Copy), (Copy), slicesOf(Copy))
DRIVER_BLOCKING(hipDrvMemcpy2DUnaligned, (const hip_Memcpy2D *Copy), (Copy),
                slicesOf(Copy))
DRIVER_SLICES(hipDrvMemcpy3D, hipDrvMemcpy3DAsync, (const HIP_MEMCPY3D *Copy),
              (Copy), slicesOf(Copy))

/// A fill with words of type \p Word.
#define INTERPOSE_FILLS(Bits, Word)                                            \
  INTERPOSE_TRANSFER(MemsetD##Bits, (void *To, Word Value, size_t Count),      \
                     (To, Value, Count), (To, nullptr, Count * sizeof(Word)))

INTERPOSE_FILLS(8, unsigned char)
INTERPOSE_FILLS(16, unsigned short)
INTERPOSE_FILLS(32, int)

INTERPOSE_LAUNCH(LaunchCooperativeKernel, unsigned)
INTERPOSE(LaunchByPtr, (const void *Stub), (Stub),
          launch({Stub}, Default, Call))
DRIVER(hipLaunchKernelExC,
       (const LaunchConfig *Config, const void *Stub, void **Arguments),
       (Config, Stub, Arguments),
       launchAsConfigured(Config, Stub, Arguments, Default, Call))
INTERPOSE(ExtLaunchKernel,
          (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,
           size_t Shared, Queue In, hipEvent_t Start, hipEvent_t Stop,
           int Flags),
          (Stub, Grid, Block, Arguments, fitShared(Stub, Shared), In, Start,
           Stop, Flags),
          launch(describeLaunch(Stub, Grid, Block, Arguments), In, Call))

DRIVER_LAUNCH(hipModuleLaunchKernel, unsigned, (void **Arguments, void **Extra),
              (Arguments, Extra))
DRIVER_LAUNCH(hipModuleLaunchCooperativeKernel, unsigned, (void **Arguments),
              (Arguments))

/// Older releases have these with C++ linkage. The second pair takes no flags,
/// and so ignores them.
#define INTERPOSE_TIMED_LAUNCH(Symbol)                                         \
  DRIVER_LAUNCH_AS(Symbol, size_t,                                             \
                   (void **Arguments, void **Extra, hipEvent_t Start,          \
                    hipEvent_t Stop, unsigned Flags),                          \
                   (Arguments, Extra, Start, Stop, Flags),                     \
                   inBlocks(describeLaunch(                                    \
                       Function, dim3(GridX, GridY, GridZ),                    \
                       dim3(BlockX, BlockY, BlockZ), Arguments, Extra)))

INTERPOSE_TIMED_LAUNCH(hipExtModuleLaunchKernel)
INTERPOSE_TIMED_LAUNCH(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
INTERPOSE_TIMED_LAUNCH(hipHccModuleLaunchKernel)
INTERPOSE_TIMED_LAUNCH(
    _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_)

INTERPOSE(CtxSynchronize, (), (), synchronize(Call))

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
