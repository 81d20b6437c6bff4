//===- Copies.cpp - cudaMemcpy, cudaMemset and their kin ------------------===//

#include "runtime/cuda/Real.h"
#include "runtime/host/Tracker.h"

using gputaint::Tracker;
using gputaint::Transfer;

namespace {

/// What a graph copies is reported as untracked when the graph is launched.
template <typename Fn>
cudaError_t transferred(cudaError_t Error, Fn Describe, cudaStream_t In,
                        bool Blocking) {
  if (Error != cudaSuccess || (!Blocking && gputaint::cuda::isCapturing(In)))
    return Error;
  Transfer T = Describe();
  T.In = In;
  T.Blocking = Blocking;
  Tracker::get().transferred(T);
  return Error;
}

const void *inSymbol(const void *Symbol, size_t Offset) {
  void *Address = nullptr;
  REAL(cudaGetSymbolAddress)(&Address, Symbol);
  return static_cast<char *>(Address) + Offset;
}

} // namespace

#define UNPACK(...) __VA_ARGS__

/// Defines \p Name, its `Async` form, and the per-thread twins of both. \p What
/// holds the leading fields of the Transfer.
#define INTERPOSE_TRANSFER(Name, Params, Args, What)                           \
  INTERPOSE_TWINS(                                                             \
      Name, _ptds, Params, Args,                                               \
      transferred(                                                             \
          Call(), [&] { return Transfer{UNPACK What}; }, Default, true))       \
  INTERPOSE_TWINS(Name##Async, _ptsz, (UNPACK Params, cudaStream_t In),        \
                  (UNPACK Args, In),                                           \
                  transferred(                                                 \
                      Call(), [&] { return Transfer{UNPACK What}; },           \
                      In ? In : Default, false))

INTERPOSE_TRANSFER(cudaMemcpy,
                   (void *To, const void *From, size_t Size,
                    cudaMemcpyKind Kind),
                   (To, From, Size, Kind), (To, From, Size))
INTERPOSE_TRANSFER(cudaMemcpy2D,
                   (void *To, size_t ToPitch, const void *From,
                    size_t FromPitch, size_t Width, size_t Rows,
                    cudaMemcpyKind Kind),
                   (To, ToPitch, From, FromPitch, Width, Rows, Kind),
                   (To, From, Width, Rows, ToPitch, FromPitch))
INTERPOSE_TRANSFER(cudaMemcpyToSymbol,
                   (const void *Symbol, const void *From, size_t Size,
                    size_t Offset, cudaMemcpyKind Kind),
                   (Symbol, From, Size, Offset, Kind),
                   (inSymbol(Symbol, Offset), From, Size))
INTERPOSE_TRANSFER(cudaMemcpyFromSymbol,
                   (void *To, const void *Symbol, size_t Size, size_t Offset,
                    cudaMemcpyKind Kind),
                   (To, Symbol, Size, Offset, Kind),
                   (To, inSymbol(Symbol, Offset), Size))
INTERPOSE_TRANSFER(cudaMemset, (void *To, int Byte, size_t Size),
                   (To, Byte, Size), (To, nullptr, Size))
INTERPOSE_TRANSFER(
    cudaMemset2D, (void *To, size_t Pitch, int Byte, size_t Width, size_t Rows),
    (To, Pitch, Byte, Width, Rows), (To, nullptr, Width, Rows, Pitch))
