//===- Kernels.cpp - Launching kernels ------------------------------------===//
//
// Every way of starting a kernel ends in launch(). It loads the kernel, checks
// the launch against the card's limits and packs the arguments. It then either
// captures the launch, or has the kernel compiled and puts it into its stream.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

#include "llvm/Demangle/Demangle.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

struct Configuration {
  dim3 Grid, Block;
  size_t SharedBytes;
  GPU(Stream_t) Stream;
};

/// The configurations of the `<<<>>>` launches whose arguments are being
/// evaluated. This is a stack, because an argument may launch a kernel itself.
/// It is a plain array, because static destructors may launch kernels after a
/// thread-local vector would have been destroyed.
thread_local std::array<Configuration, 32> Configurations;
thread_local size_t Depth = 0;

using Loaded = Registry::LoadedKernel;

Status refuse(const Registry::Kernel &K, llvm::Error Reason) {
  printError("cannot run kernel '" + llvm::demangle(K.Name) +
             "': " + toString(std::move(Reason)));
  return GPU(ErrorNotSupported);
}

Status
withKernel(const void *Key,
           llvm::function_ref<Status(const Registry::Kernel &, Loaded &)> Body,
           const StreamSet::Stream *In = nullptr) {
  return call([&](Device &D) {
    std::shared_ptr<Registry::Kernel> K = D.Modules.kernel(Key);
    if (!K)
      return GPU(ErrorInvalidDeviceFunction);
    if (lacksBinary(D, *K->Owner))
      return GPU_ERROR_NO_BINARY;
    std::shared_ptr<Loaded> InContext;
    if (llvm::Error Failure = loadKernel(D, *K, In).moveInto(InContext))
      return refuse(*K, std::move(Failure));
    if (InContext->Info.StaticSharedBytes > DefaultSharedLimit)
      return refuse(
          *K, llvm::createStringError("it has more than " +
                                      llvm::Twine(DefaultSharedLimit >> 10) +
                                      " KiB of static shared memory"));
    return Body(*K, *InContext);
  });
}

uint32_t dynamicSharedLimit(const Loaded &K) {
  uint32_t Chosen = K.DynamicSharedLimit;
  return Chosen ? Chosen : DefaultSharedLimit - K.Info.StaticSharedBytes;
}

bool isValidShape(dim3 Grid, dim3 Block) {
  auto Within = [](dim3 D, dim3 Max) {
    return D.x - 1 < Max.x && D.y - 1 < Max.y && D.z - 1 < Max.z;
  };
  return Within(Grid, {INT32_MAX, MaxGridHeight, MaxGridHeight}) &&
         Within(Block, {MaxBlockThreads, MaxBlockThreads, MaxBlockDepth}) &&
         Block.x * Block.y * Block.z <= MaxBlockThreads &&
         uint64_t(Grid.x) * Block.x <= MaxGridThreads;
}

} // namespace

EMULATOR_EXPORT Status GPU_PRIVATE(PushCallConfiguration)(dim3 Grid, dim3 Block,
                                                          size_t SharedBytes,
                                                          GPU(Stream_t)
                                                              Stream) {
  if (Depth == Configurations.size())
    return recordError(GPU(ErrorInvalidConfiguration));
  Configurations[Depth++] = {Grid, Block, SharedBytes, Stream};
  return Success;
}

EMULATOR_EXPORT Status GPU_PRIVATE(PopCallConfiguration)(
    dim3 *Grid, dim3 *Block, size_t *SharedBytes, GPU(Stream_t) * Stream) {
  if (Depth == 0)
    return recordError(GPU(ErrorMissingConfiguration));
  const Configuration &Top = Configurations[--Depth];
  *Grid = Top.Grid;
  *Block = Top.Block;
  *SharedBytes = Top.SharedBytes;
  *Stream = Top.Stream;
  return Success;
}

Status gputaint::emu::describeCall(const GPU(KernelNodeParams) & Shape,
                                   KernelCall &Out) {
  return withKernel(
      Shape.func, [&](const Registry::Kernel &, Loaded &InContext) {
        const KernelInfo &Info = InContext.Info;
        if (!Shape.kernelParams && !Info.Parameters.empty())
          return GPU(ErrorInvalidValue);
        Out = {Shape, {}};
        for (auto [Index, Slot] : llvm::enumerate(Info.Parameters)) {
          auto *Bytes = static_cast<const char *>(Shape.kernelParams[Index]);
          Out.Arguments.emplace_back(Bytes, Bytes + Slot.Size);
        }
        return Success;
      });
}

Status gputaint::emu::launch(const void *Key, dim3 Grid, dim3 Block,
                             void **Arguments, size_t SharedBytes,
                             GPU(Stream_t) Stream, bool Cooperative,
                             uint32_t *GridId) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    return withKernel(
        Key,
        [&](const Registry::Kernel &K, Loaded &InContext) {
          const KernelInfo &Info = InContext.Info;
          if (In.Owner != CurrentContext)
            return GPU(ErrorInvalidResourceHandle);
          if (!isValidShape(Grid, Block))
            return GPU(ErrorInvalidConfiguration);
          Launch Work;
          Work.Grid = {Grid.x, Grid.y, Grid.z};
          Work.Block = {Block.x, Block.y, Block.z};
          if (Work.threads() > Info.MaxThreads ||
              SharedBytes > dynamicSharedLimit(InContext) ||
              (!Arguments && !Info.Parameters.empty()))
            return GPU(ErrorInvalidValue);
          if (Cooperative && Work.blocks() > uint64_t(D.Settings.Processors) *
                                                 BlocksPerProcessor)
            return GPU(ErrorCooperativeLaunchTooLarge);
          if (capture(In, [&] {
                GPU(KernelNodeParams) Shape{};
                Shape.func = const_cast<void *>(K.Key);
                Shape.gridDim = Grid;
                Shape.blockDim = Block;
                Shape.sharedMemBytes = SharedBytes;
                Shape.kernelParams = Arguments;
                KernelCall Call;
                (void)describeCall(Shape, Call);
                Call.Cooperative = Cooperative;
                return Call;
              }))
            return Success;
          Work.Cooperative = Cooperative;
          uint64_t Threads =
              llvm::SaturatingMultiply<uint64_t>(Work.blocks(), Work.threads());
          llvm::Expected<Runner> Run = D.Modules.code(K, Info, Threads);
          if (!Run)
            return refuse(K, Run.takeError());
          Work.WarpSize = Info.WarpSize;
          Work.StaticSharedBytes = Info.StaticSharedBytes;
          Work.DynamicSharedBytes = SharedBytes;
          Work.Arguments.resize(Info.ParameterBytes);
          for (auto [Index, Slot] : llvm::enumerate(Info.Parameters))
            std::memcpy(Work.Arguments.data() + Slot.Offset, Arguments[Index],
                        Slot.Size);
          Work.GridId = GridId ? *GridId : 0;
          (void)setOutput(
              GridId, D.launch(In, K.Name, std::move(*Run), std::move(Work)));
          return Success;
        },
        &In);
  });
}

Status gputaint::emu::launchFunction(const void *Key, dim3 Grid, dim3 Block,
                                     void **Arguments, void **Extra,
                                     size_t SharedBytes, GPU(Stream_t) Stream,
                                     bool Cooperative) {
  if (!Extra)
    return launch(Key, Grid, Block, Arguments, SharedBytes, Stream,
                  Cooperative);
  // \p Extra is a list of pairs, each a tag and a pointer. Any tag but these
  // two ends it.
  constexpr uint64_t BufferTag = 1, SizeTag = 2;
  char *Buffer = nullptr;
  size_t Size = 0;
  for (; llvm::is_contained({BufferTag, SizeTag}, addressOf(*Extra));
       Extra += 2)
    if (addressOf(*Extra) == BufferTag)
      Buffer = static_cast<char *>(Extra[1]);
    else
      Size = *static_cast<size_t *>(Extra[1]);
  return withKernel(Key, [&](const Registry::Kernel &, Loaded &InContext) {
    const KernelInfo &Info = InContext.Info;
    std::vector<void *> Each;
    for (const auto &Slot : Info.Parameters) {
      if (Arguments || !Buffer || Slot.Offset + Slot.Size > Size)
        return GPU(ErrorInvalidValue);
      Each.push_back(Buffer + Slot.Offset);
    }
    return launch(Key, Grid, Block, Each.data(), SharedBytes, Stream,
                  Cooperative);
  });
}

EMULATOR_EXPORT Status GPU(LaunchKernel)(const void *Key, dim3 Grid, dim3 Block,
                                         void **Arguments, size_t SharedBytes,
                                         GPU(Stream_t) Stream) {
  return launch(Key, Grid, Block, Arguments, SharedBytes, Stream, false);
}

EMULATOR_EXPORT Status GPU(FuncGetAttributes)(GPU(FuncAttributes) * Out,
                                              const void *Key) {
  return withKernel(Key, [&](const Registry::Kernel &K, Loaded &InContext) {
    const KernelInfo &Info = InContext.Info;
    // Programs call this function to load a kernel early, so compile it now. If
    // that fails, the kernel's launch will report the error.
    llvm::consumeError(Device::get().Modules.code(K, Info, 0).takeError());
    GPU(FuncAttributes) Result = {};
    Result.sharedSizeBytes = Info.StaticSharedBytes;
    Result.localSizeBytes = Info.LocalBytes;
    Result.numRegs = int(Info.Registers);
    Result.maxThreadsPerBlock = int(Info.MaxThreads);
    Result.maxDynamicSharedSizeBytes = int(dynamicSharedLimit(InContext));
    Result.ptxVersion = int(Info.PtxVersion);
    Result.binaryVersion = 90;
    return setOutput(Out, Result);
  });
}

EMULATOR_EXPORT Status GPU(FuncSetAttribute)(const void *Key,
                                             GPU(FuncAttribute) Attribute,
                                             int Value) {
  return withKernel(Key, [&](const Registry::Kernel &, Loaded &InContext) {
    const KernelInfo &Info = InContext.Info;
    if (Attribute != GPU(FuncAttributeMaxDynamicSharedMemorySize))
      return Success;
    if (unsigned(Value) > OptInSharedLimit - Info.StaticSharedBytes)
      return GPU(ErrorInvalidValue);
    InContext.DynamicSharedLimit = Value;
    return Success;
  });
}
