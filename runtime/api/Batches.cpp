//===- Batches.cpp - Batched copies ---------------------------------------===//

#include "common/BatchedCopies.h"
#include "runtime/api/DriverCalls.h"

#include <algorithm>
#include <span>

using namespace gputaint::api;
using gputaint::BatchedCopy;
using gputaint::CopyAttributes;
using gputaint::SourceOrder;
using gputaint::Tracker;
using gputaint::Transfer;

namespace {

class Batch {
public:
  Batch(void *const *To, const void *const *From, const size_t *Sizes,
        size_t Count, const CopyAttributes *How, size_t Kinds) {
    if (!To || !From || !Sizes || (Kinds && !How))
      return;
    for (size_t I = 0; I < Count; ++I)
      Slices.push_back({To[I], From[I], Sizes[I]});
    for (const CopyAttributes &Each : std::span(How, Kinds))
      note(Each.Order, Each.Flags);
  }

  Batch(const BatchedCopy *Copies, size_t Count) {
    for (const BatchedCopy &Each : std::span(Copies, Copies ? Count : 0)) {
      std::optional A = findArray(Each.array());
      GPU(Memcpy3DParms) Copy = Each.alone(A ? A->texelBytes() : 1);
      if (Transfers Own = slicesOf(&Copy))
        Slices.insert(Slices.end(), Own->begin(), Own->end());
      else
        IsUnderstood = false;
      note(Each.Order, Each.Flags);
    }
  }

  template <typename Fn> Status run(Queue In, Fn Call) const {
    // The program may reuse a source as soon as the call returns, so its taint
    // must have been read by then. For device memory, nothing waits for that.
    bool Waits = ReadsDuringCall && !isCapturing(In);
    if (!IsUnderstood || (Waits && std::ranges::any_of(Slices, isFromDevice)))
      Tracker::get().unmodelled("a batch of copies with these attributes");
    Status Error = IsUnderstood
                       ? transfer(
                             Call, [&] { return Transfers(Slices); }, In, Waits)
                       : Call();
    // Any of them may have run.
    if (Error != Success && Slices.size() > 1)
      Tracker::get().unmodelled("a batch of copies that failed");
    return Error;
  }

private:
  static bool isFromDevice(const Transfer &T) {
    return gputaint::vendorDriver().isDeviceMemory(T.From);
  }

  /// HIP has further flags, with which a copy swaps or follows a pointer.
  void note(SourceOrder Order, unsigned Flags) {
    constexpr unsigned PreferOverlap = 1;
    ReadsDuringCall |= Order == SourceOrder::DuringCall;
    IsUnderstood &= Flags <= PreferOverlap;
  }

  std::vector<Transfer> Slices;
  bool IsUnderstood = true, ReadsDuringCall = false;
};

} // namespace

#define INTERPOSE_BATCHES(Linear, Volumes)                                     \
  DRIVER_TWINS(                                                                \
      Linear, _ptsz,                                                           \
      (void *const *To, const void *const *From, const size_t *Sizes,          \
       size_t Count, const CopyAttributes *How, size_t *Firsts, size_t Kinds,  \
       GPU_FAILED_COPY(size_t *Failed) Queue In),                              \
      (To, From, Sizes, Count, How, Firsts, Kinds,                             \
       GPU_FAILED_COPY(Failed) In),                                            \
      Batch(To, From, Sizes, Count, How, Kinds).run(In ? In : Default, Call))  \
  DRIVER_TWINS(Volumes, _ptsz,                                                 \
               (size_t Count, const BatchedCopy *Copies,                       \
                GPU_FAILED_COPY(size_t *Failed) uint64_t Flags, Queue In),     \
               (Count, Copies, GPU_FAILED_COPY(Failed) Flags, In),             \
               Batch(Copies, Count).run(In ? In : Default, Call))

INTERPOSE_BATCHES(GPU(MemcpyBatchAsync), GPU(Memcpy3DBatchAsync))
#ifdef CUDA_VERSION
INTERPOSE_BATCHES(cuMemcpyBatchAsync_v2, cuMemcpy3DBatchAsync_v2)
#endif
