//===- Batches.cpp - Batched copies ---------------------------------------===//
//
// A batch is done as one asynchronous copy after another. If a copy may read
// its source only during the call, the call then waits for the stream.
//
//===----------------------------------------------------------------------===//

#include "common/BatchedCopies.h"
#include "emulator/api/Call.h"

using namespace gputaint::emu;
using gputaint::BatchedCopy;
using gputaint::CopyAttributes;
using gputaint::SourceOrder;

namespace {

template <typename Described>
Status finish(llvm::ArrayRef<Described> All, GPU(Stream_t) Stream) {
  bool Waits = llvm::any_of(All, [](const Described &Each) {
    return Each.Order == SourceOrder::DuringCall;
  });
  if (!Waits)
    return Success;
  return withStream(Stream, [](Device &D, const StreamSet::Stream &In) {
    return waitFor(D, D.Streams.last(In.Id), *In.Owner);
  });
}

/// The last arguments of a batched copy. In some releases they start with a
/// pointer that receives the index of the copy that failed. Rest has the
/// others.
struct BatchEnd {
  BatchEnd(bool HasFailedIndex, std::initializer_list<void *> Words)
      : Failed(HasFailedIndex ? static_cast<size_t *>(*Words.begin())
                              : nullptr),
        Rest(Words.begin() + HasFailedIndex, Words.end()) {
    // SIZE_MAX says that an error concerns no copy in particular.
    (void)setOutput(Failed, SIZE_MAX);
  }

  GPU(Stream_t) stream(size_t Place) const {
    return static_cast<GPU(Stream_t)>(Rest[Place]);
  }

  size_t *Failed;
  llvm::SmallVector<void *, 3> Rest;
};

Status copyEach(void *const *To, const void *const *From, const size_t *Sizes,
                size_t Count, llvm::ArrayRef<CopyAttributes> How,
                GPU(Stream_t) Stream, size_t *Failed) {
  if (!To || !From || !Sizes)
    return recordError(GPU(ErrorInvalidValue));
  for (size_t I = 0; I < Count; ++I)
    if (Status Error = GPU(MemcpyAsync)(To[I], From[I], Sizes[I],
                                        GPU(MemcpyDefault), Stream)) {
      (void)setOutput(Failed, I);
      return Error;
    }
  return finish(How, Stream);
}

Status copyEach(llvm::ArrayRef<BatchedCopy> Copies, GPU(Stream_t) Stream,
                size_t *Failed) {
  for (auto [Index, Each] : llvm::enumerate(Copies)) {
    GPU(ChannelFormatDesc) F{8, 0, 0, 0, GPU(ChannelFormatKindUnsigned)};
    if (Each.array())
      (void)GPU(GetChannelDesc)(&F, Each.array());
    if (Status Error =
            copyVolume(Each.alone(texelBytes(F)), Stream, true, false)) {
      (void)setOutput(Failed, Index);
      return Error;
    }
  }
  return finish(Copies, Stream);
}

} // namespace

// Defines the two batched copies. In CUDA 12 and HIP they have one more
// parameter, for the index of the copy that failed, and the later ones move up.
// So the last arguments are taken untyped, and BatchEnd sorts them out.
#define DEFINE_BATCHES(Linear, Volumes, HasFailedIndex)                        \
  UNTYPED(Linear, void *const *To, const void *const *From,                    \
          const size_t *Sizes, size_t Count, const CopyAttributes *How,        \
          size_t * /*Firsts*/, size_t Kinds, void *First, void *Second) {      \
    BatchEnd End(HasFailedIndex, {First, Second});                             \
    return copyEach(To, From, Sizes, Count, {How, How ? Kinds : 0},            \
                    End.stream(0), End.Failed);                                \
  }                                                                            \
  UNTYPED(Volumes, size_t Count, const BatchedCopy *Copies, void *First,       \
          void *Second, void *Third) {                                         \
    BatchEnd End(HasFailedIndex, {First, Second, Third});                      \
    bool HasFlags = End.Rest[0] != nullptr;                                    \
    return Copies && !HasFlags                                                 \
               ? copyEach({Copies, Count}, End.stream(1), End.Failed)          \
               : recordError(GPU(ErrorInvalidValue));                          \
  }

DEFINE_BATCHES(GPU(MemcpyBatchAsync), GPU(Memcpy3DBatchAsync),
               hasCuda12Signatures())
#ifdef CUDA_VERSION
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync
DEFINE_BATCHES(cuMemcpyBatchAsync, cuMemcpy3DBatchAsync, true)
DEFINE_BATCHES(cuMemcpyBatchAsync_v2, cuMemcpy3DBatchAsync_v2, false)
#endif
