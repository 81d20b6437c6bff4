//===- Batches.cpp - Batched copies ---------------------------------------===//

#include "common/BatchedCopies.h"
#include "emulator/api/Call.h"

using namespace gputaint::emu;
using gputaint::BatchedCopy;
using gputaint::CopyAttributes;
using gputaint::SourceOrder;

namespace {

template <typename Described>
Status finish(Status Error, llvm::ArrayRef<Described> All,
              GPU(Stream_t) Stream) {
  bool Waits = llvm::any_of(All, [](const Described &Each) {
    return Each.Order == SourceOrder::DuringCall;
  });
  if (Error != Success || !Waits)
    return Error;
  return withStream(Stream, [](Device &D, const Queue::Stream &In) {
    return waitFor(D, D.Work.last(In.Id), *In.Owner);
  });
}

Status copyEach(void *const *To, const void *const *From, const size_t *Sizes,
                size_t Count, llvm::ArrayRef<CopyAttributes> How,
                GPU(Stream_t) Stream) {
  Status Error = To && From && Sizes ? Success : record(GPU(ErrorInvalidValue));
  for (size_t I = 0; I < Count && Error == Success; ++I)
    Error =
        GPU(MemcpyAsync)(To[I], From[I], Sizes[I], GPU(MemcpyDefault), Stream);
  return finish(Error, How, Stream);
}

Status copyEach(llvm::ArrayRef<BatchedCopy> Copies, GPU(Stream_t) Stream) {
  Status Error = Success;
  for (const BatchedCopy &Each : Copies) {
    GPU(ChannelFormatDesc) F{8, 0, 0, 0, GPU(ChannelFormatKindUnsigned)};
    if (Each.array())
      (void)GPU(GetChannelDesc)(&F, Each.array());
    if (Error == Success)
      Error = copyVolume(Each.alone(texelBytes(F)), Stream, true, false);
  }
  return finish(Error, Copies, Stream);
}

} // namespace

#define DEFINE_BATCHES(Linear, Volumes)                                        \
  UNTYPED(Linear, void *const *To, const void *const *From,                    \
          const size_t *Sizes, size_t Count, const CopyAttributes *How,        \
          size_t * /*Firsts*/, size_t Kinds,                                   \
          GPU_FAILED_COPY GPU(Stream_t) Stream) {                              \
    return copyEach(To, From, Sizes, Count, {How, How ? Kinds : 0}, Stream);   \
  }                                                                            \
  UNTYPED(Volumes, size_t Count, const BatchedCopy *Copies,                    \
          GPU_FAILED_COPY uint64_t Flags, GPU(Stream_t) Stream) {              \
    return Copies && !Flags ? copyEach({Copies, Count}, Stream)                \
                            : record(GPU(ErrorInvalidValue));                  \
  }

DEFINE_BATCHES(GPU(MemcpyBatchAsync), GPU(Memcpy3DBatchAsync))
#ifdef CUDA_VERSION
DEFINE_BATCHES(cuMemcpyBatchAsync_v2, cuMemcpy3DBatchAsync_v2)
#endif
