//===- Allocation.cpp - cudaMalloc, cudaFree and their kin ----------------===//

#include "runtime/cuda/Real.h"
#include "runtime/host/Tracker.h"

#include <utility>

using gputaint::Allocation;
using gputaint::Tracker;
using gputaint::cuda::isCapturing;

namespace {

/// An allocation that cannot be tracked fails, as if it had not fitted itself.
cudaError_t undo(void *Pointer, Allocation::KindTy Kind) {
  if (Kind == Allocation::Registered)
    REAL(cudaHostUnregister)(Pointer);
  else
    (Kind == Allocation::Pinned ? REAL(cudaFreeHost) : REAL(cudaFree))(Pointer);
  // The only way to set the last error is to cause it.
  void *Never = nullptr;
  REAL(cudaMalloc)(&Never, SIZE_MAX / 2);
  return cudaErrorMemoryAllocation;
}

cudaError_t allocated(cudaError_t Error, void **Pointer, size_t Size,
                      Allocation::KindTy Kind = Allocation::Device) {
  if (Error != cudaSuccess || Tracker::get().allocated(*Pointer, Size, Kind))
    return Error;
  return undo(std::exchange(*Pointer, nullptr), Kind);
}

cudaError_t allocatedRows(cudaError_t Error, void **Pointer,
                          const size_t *Pitch, size_t Rows) {
  return Error != cudaSuccess ? Error
                              : allocated(Error, Pointer, *Pitch * Rows);
}

cudaError_t allocatedVolume(cudaError_t Error, cudaPitchedPtr *Memory,
                            cudaExtent Extent) {
  return Error != cudaSuccess
             ? Error
             : allocatedRows(Error, &Memory->ptr, &Memory->pitch,
                             Extent.height * Extent.depth);
}

/// A graph's own memory stays unknown.
cudaError_t allocatedIn(cudaStream_t In, cudaError_t Error, void **Pointer,
                        size_t Size) {
  return Error != cudaSuccess || isCapturing(In)
             ? Error
             : allocated(Error, Pointer, Size);
}

template <typename Fn>
cudaError_t release(void *Pointer,
                    std::initializer_list<Allocation::KindTy> Kinds, Fn Call) {
  Tracker::get().freeing(Pointer, Kinds);
  return Call();
}

template <typename Fn>
cudaError_t releaseIn(cudaStream_t In, void *Pointer, Fn Call) {
  if (!isCapturing(In))
    Tracker::get().freeing(Pointer, {Allocation::Device}, In);
  return Call();
}

} // namespace

INTERPOSE(cudaMalloc, (void **Out, size_t Size), (Out, Size),
          allocated(Call(), Out, Size))
INTERPOSE(cudaMallocPitch,
          (void **Out, size_t *Pitch, size_t Width, size_t Rows),
          (Out, Pitch, Width, Rows), allocatedRows(Call(), Out, Pitch, Rows))
INTERPOSE(cudaMalloc3D, (cudaPitchedPtr * Out, cudaExtent Extent),
          (Out, Extent), allocatedVolume(Call(), Out, Extent))
INTERPOSE(cudaMallocManaged, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Managed))
INTERPOSE(cudaMallocHost, (void **Out, size_t Size), (Out, Size),
          allocated(Call(), Out, Size, Allocation::Pinned))
INTERPOSE(cudaHostAlloc, (void **Out, size_t Size, unsigned Flags),
          (Out, Size, Flags), allocated(Call(), Out, Size, Allocation::Pinned))
INTERPOSE(cudaHostRegister, (void *Host, size_t Size, unsigned Flags),
          (Host, Size, Flags),
          allocated(Call(), &Host, Size, Allocation::Registered))
INTERPOSE_TWINS(cudaMallocAsync, _ptsz,
                (void **Out, size_t Size, cudaStream_t In), (Out, Size, In),
                allocatedIn(In ? In : Default, Call(), Out, Size))
INTERPOSE_TWINS(cudaMallocFromPoolAsync, _ptsz,
                (void **Out, size_t Size, cudaMemPool_t Pool, cudaStream_t In),
                (Out, Size, Pool, In),
                allocatedIn(In ? In : Default, Call(), Out, Size))

INTERPOSE(cudaFree, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Device, Allocation::Managed}, Call))
INTERPOSE(cudaFreeHost, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Pinned}, Call))
INTERPOSE(cudaHostUnregister, (void *Pointer), (Pointer),
          release(Pointer, {Allocation::Registered}, Call))
INTERPOSE_TWINS(cudaFreeAsync, _ptsz, (void *Pointer, cudaStream_t In),
                (Pointer, In), releaseIn(In ? In : Default, Pointer, Call))
