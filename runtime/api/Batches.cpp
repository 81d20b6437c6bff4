//===- Batches.cpp - Batches of copies ------------------------------------===//
//
// The handlers for cudaMemcpyBatchAsync and cudaMemcpy3DBatchAsync, and their
// forms in the driver API and HIP. A batch is followed as a list of ordinary
// transfers.
//
//===----------------------------------------------------------------------===//

#include "common/BatchedCopies.h"
#include "runtime/api/Arrays.h"

#include <algorithm>
#include <span>

namespace gputaint::api {

namespace {

class Batch {
public:
  Batch(void *const *To, const void *const *From, const size_t *Sizes,
        size_t Count, const CopyAttributes *How, size_t Kinds) {
    if (!To || !From || !Sizes || (Kinds && !How))
      return;
    for (size_t I = 0; I < Count; ++I)
      Parts.push_back({To[I], From[I], Sizes[I]});
    for (const CopyAttributes &Each : std::span(How, Kinds))
      note(Each.Order, Each.Flags);
  }

  Batch(const BatchedCopy *Copies, size_t Count) {
    for (const BatchedCopy &Each : std::span(Copies, Copies ? Count : 0)) {
      std::optional A = findArray(Each.array());
      GPU(Memcpy3DParms) Copy = Each.alone(A ? A->texelBytes() : 1);
      if (Slices OfCopy = volume(&Copy))
        Parts.insert(Parts.end(), OfCopy->begin(), OfCopy->end());
      else
        IsUnderstood = false;
      note(Each.Order, Each.Flags);
    }
  }

  Status run(const Call &C, VendorStream In) const {
    // With this attribute the program may reuse a source as soon as the call
    // returns, so its taint must have been read by then. The runtime does that
    // for host memory, but not for device memory, which is therefore reported.
    bool Waits = ReadsDuringCall && !isCapturing(In);
    if (!IsUnderstood || (Waits && std::ranges::any_of(Parts, isFromDevice)))
      reportUnmodelled("a batch of copies with these attributes");
    Status Error = IsUnderstood ? transfer(C, Parts, In, Waits) : C();
    // After a failure, it is not known which of the copies have run.
    if (Error != Success && Parts.size() > 1)
      reportUnmodelled("a batch of copies that failed");
    return Error;
  }

private:
  static bool isFromDevice(const Transfer &T) {
    return vendorApi().isDeviceMemory(T.From);
  }

  /// Records the attributes of one copy. Only the flag that prefers overlap is
  /// understood. HIP has others, with which a copy swaps its sides or follows a
  /// pointer.
  void note(SourceOrder Order, unsigned Flags) {
    constexpr unsigned PreferOverlap = 1;
    ReadsDuringCall |= Order == SourceOrder::DuringCall;
    IsUnderstood &= Flags <= PreferOverlap;
  }

  std::vector<Transfer> Parts;
  bool IsUnderstood = true, ReadsDuringCall = false;
};

/// Says whether a function has a parameter for the index of the copy that
/// failed, which CUDA 13 removed. Each later parameter then comes one place
/// further on. A handler takes the longer list, whose last word is meaningless
/// if the program passed the shorter.
using HasFailedIndex = bool (*)();
[[maybe_unused]] bool always() { return true; }
[[maybe_unused]] bool never() { return false; }

template <HasFailedIndex IsLonger>
Status copyBatch(const Call &C, void *const *To, const void *const *From,
                 const size_t *Sizes, size_t Count, const CopyAttributes *How,
                 size_t * /*Firsts*/, size_t Kinds, VendorStream InShorter,
                 VendorStream InLonger) {
  return Batch(To, From, Sizes, Count, How, Kinds)
      .run(C, C.stream(IsLonger() ? InLonger : InShorter));
}

template <HasFailedIndex IsLonger>
Status copyVolumes(const Call &C, size_t Count, const BatchedCopy *Copies,
                   uint64_t /*FlagsOrIndex*/, VendorStream InShorter,
                   VendorStream InLonger) {
  return Batch(Copies, Count)
      .run(C, C.stream(IsLonger() ? InLonger : InShorter));
}

} // namespace

#define VENDOR_CALLS_OF_BATCHES
#include "common/VendorCalls.def"

} // namespace gputaint::api
