//===- Allocation.cpp - Allocations and frees that both vendors have ------===//

#include "runtime/api/Calls.h"

#include <utility>

using namespace gputaint::api;
using gputaint::Allocation;
using gputaint::Tracker;

Status gputaint::api::allocated(Status Error, void **Pointer, size_t Size,
                                Allocation::KindTy Kind) {
  if (Error != Success || Tracker::get().allocated(*Pointer, Size, Kind))
    return Error;
  // It fails as if it had not fitted itself.
  void *Memory = std::exchange(*Pointer, nullptr);
  if (Kind == Allocation::Registered)
    (void)REAL(HostUnregister)(Memory);
  else
    (void)(Kind == Allocation::Pinned ? freePinned(Memory)
                                      : REAL(Free)(Memory));
  setLastError(GPU(ErrorMemoryAllocation));
  return GPU(ErrorMemoryAllocation);
}

Status gputaint::api::allocatedRows(Status Error, void **Pointer,
                                    const size_t *Pitch, size_t Rows) {
  return Error != Success ? Error : allocated(Error, Pointer, *Pitch * Rows);
}

namespace {

Status allocatedVolume(Status Error, GPU(PitchedPtr) * Memory,
                       GPU(Extent) Extent) {
  return Error != Success ? Error
                          : allocatedRows(Error, &Memory->ptr, &Memory->pitch,
                                          Extent.height * Extent.depth);
}

} // namespace

INTERPOSE(Malloc, (void **Out, size_t Size), (Out, Size),
          allocated(Call(), Out, Size))
INTERPOSE(MallocPitch, (void **Out, size_t *Pitch, size_t Width, size_t Rows),
          (Out, Pitch, Width, Rows), allocatedRows(Call(), Out, Pitch, Rows))
INTERPOSE(Malloc3D, (GPU(PitchedPtr) * Out, GPU(Extent) Extent), (Out, Extent),
          allocatedVolume(Call(), Out, Extent))
INTERPOSE(MallocManaged, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Managed))
INTERPOSE(MallocHost, (void **Out, size_t Size), (Out, Size),
          allocated(Call(), Out, Size, Allocation::Pinned))
INTERPOSE(HostAlloc, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Pinned))
INTERPOSE(HostRegister, (void *Host, size_t Size, unsigned Flags),
          (Host, Size, Flags),
          allocated(Call(), &Host, Size, Allocation::Registered))
INTERPOSE_TWINS(MallocAsync, _ptsz, (void **Out, size_t Size, Queue In),
                (Out, Size, In),
                allocatedIn(In ? In : Default, Call(), Out, Size))
INTERPOSE_TWINS(MallocFromPoolAsync, _ptsz,
                (void **Out, size_t Size, GPU(MemPool_t) Pool, Queue In),
                (Out, Size, Pool, In),
                allocatedIn(In ? In : Default, Call(), Out, Size))

INTERPOSE(HostUnregister, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Registered}, Call))
INTERPOSE_TWINS(FreeAsync, _ptsz, (void *Pointer, Queue In), (Pointer, In),
                releaseIn(In ? In : Default, Pointer, Call))
