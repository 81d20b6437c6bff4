//===- Kernels.cpp - Registering and launching kernels --------------------===//

#include "emulator/api/Call.h"

#include "llvm/Demangle/Demangle.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

struct FatBinaryWrapper {
  uint32_t Magic, Version;
  const void *Data;
};

struct Configuration {
  dim3 Grid, Block;
  size_t SharedBytes;
  GPU(Stream_t) Stream;
};

/// A stack, because a launch's arguments may launch kernels themselves. It has
/// no destructor, since static destructors, which run later, may launch too.
thread_local std::array<Configuration, 32> Configurations;
thread_local size_t Depth = 0;

using KernelPtr = std::shared_ptr<Registry::Kernel>;

/// A handle lists the module of each device.
using Modules = std::vector<Registry::Module *>;

auto modulesOf(void **Handle) {
  return llvm::zip(Device::get().Programs,
                   *reinterpret_cast<Modules *>(Handle));
}

Status refuse(const Registry::Kernel &K, llvm::Error Reason) {
  complain("cannot run kernel '" + llvm::demangle(K.Name) +
           "': " + toString(std::move(Reason)));
  return GPU(ErrorNotSupported);
}

Status withKernel(
    const void *Key,
    llvm::function_ref<Status(const KernelPtr &, const KernelInfo &)> Body) {
  return call([&](Device &D) {
    KernelPtr K = D.program().kernel(Key);
    if (!K)
      return GPU(ErrorInvalidDeviceFunction);
    llvm::Expected<const KernelInfo &> Info = D.program().describe(*K);
    if (Info && Info->StaticSharedBytes > DefaultSharedLimit)
      return refuse(
          *K, llvm::createStringError("it has more than " +
                                      llvm::Twine(DefaultSharedLimit >> 10) +
                                      " KiB of static shared memory"));
    return Info ? Body(K, *Info) : refuse(*K, Info.takeError());
  });
}

uint32_t dynamicSharedLimit(const Registry::Kernel &K, const KernelInfo &Info) {
  uint32_t Chosen = K.DynamicSharedLimit;
  return Chosen ? Chosen : DefaultSharedLimit - Info.StaticSharedBytes;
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

Status gputaint::emu::findSymbol(Device &D, const void *Symbol,
                                 Variable &Found) {
  std::optional<Variable> Result;
  if (llvm::Error Failure = D.program().variable(Symbol).moveInto(Result)) {
    complain(toString(std::move(Failure)));
    return GPU_ERROR_BAD_IMAGE;
  }
  return Result ? give(&Found, *Result) : GPU(ErrorInvalidSymbol);
}

EMULATOR_EXPORT void **
GPU_PRIVATE(RegisterFatBinary)(FatBinaryWrapper *Wrapper) {
  auto *Handle = new Modules;
  for (Registry &Program : Device::get().Programs)
    Handle->push_back(Program.addModule(Wrapper->Data));
  return reinterpret_cast<void **>(Handle);
}

EMULATOR_EXPORT void GPU_PRIVATE(UnregisterFatBinary)(void **Handle) {
  Device &D = Device::get();
  // At exit, queued kernels are abandoned, and one may still be running.
  if (stickyError(D) == GPU_ERROR_UNLOADING)
    return;
  D.Work.waitForAll();
  for (auto [Program, Module] : modulesOf(Handle))
    Program.removeModule(Module);
  delete reinterpret_cast<Modules *>(Handle);
}

// Callers pass more arguments to these two, which the emulator has no use for.
EMULATOR_EXPORT void GPU_PRIVATE(RegisterFunction)(void **Handle,
                                                   const void *Stub,
                                                   const char *Name) {
  for (auto [Program, Module] : modulesOf(Handle))
    Program.addKernel(Module, Stub, Name);
}

EMULATOR_EXPORT void GPU_PRIVATE(RegisterVar)(void **Handle, const void *Host,
                                              const char *Name) {
  for (auto [Program, Module] : modulesOf(Handle))
    Program.addVariable(Module, Host, Name);
}

EMULATOR_EXPORT Status GPU_PRIVATE(PushCallConfiguration)(dim3 Grid, dim3 Block,
                                                          size_t SharedBytes,
                                                          GPU(Stream_t)
                                                              Stream) {
  if (Depth == Configurations.size())
    return record(GPU(ErrorInvalidConfiguration));
  Configurations[Depth++] = {Grid, Block, SharedBytes, Stream};
  return Success;
}

EMULATOR_EXPORT Status GPU_PRIVATE(PopCallConfiguration)(
    dim3 *Grid, dim3 *Block, size_t *SharedBytes, GPU(Stream_t) * Stream) {
  if (Depth == 0)
    return record(GPU(ErrorMissingConfiguration));
  const Configuration &Top = Configurations[--Depth];
  *Grid = Top.Grid;
  *Block = Top.Block;
  *SharedBytes = Top.SharedBytes;
  *Stream = Top.Stream;
  return Success;
}

Status gputaint::emu::describeCall(const GPU(KernelNodeParams) & Shape,
                                   KernelCall &Out) {
  return withKernel(Shape.func, [&](const KernelPtr &, const KernelInfo &Info) {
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
                             GPU(Stream_t) Stream, bool Cooperative) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    return withKernel(Key, [&](const KernelPtr &K, const KernelInfo &Info) {
      if (D.Work.ownerOf(Id).value_or(CurrentDevice) != CurrentDevice)
        return GPU(ErrorInvalidResourceHandle);
      if (!isValidShape(Grid, Block))
        return GPU(ErrorInvalidConfiguration);
      Launch Work;
      Work.Grid = {Grid.x, Grid.y, Grid.z};
      Work.Block = {Block.x, Block.y, Block.z};
      if (Work.threads() > Info.MaxThreads ||
          SharedBytes > dynamicSharedLimit(*K, Info) ||
          (!Arguments && !Info.Parameters.empty()))
        return GPU(ErrorInvalidValue);
      if (Cooperative &&
          Work.blocks() > uint64_t(D.Settings.Processors) * BlocksPerProcessor)
        return GPU(ErrorCooperativeLaunchTooLarge);
      if (capture(Id, [&] {
            GPU(KernelNodeParams) Shape{};
            Shape.func = const_cast<void *>(Key);
            Shape.gridDim = Grid;
            Shape.blockDim = Block;
            Shape.sharedMemBytes = SharedBytes;
            Shape.kernelParams = Arguments;
            KernelCall Call;
            (void)describeCall(Shape, Call);
            return Call;
          }))
        return Success;
      Work.Cooperative = Cooperative;
      uint64_t Threads =
          llvm::SaturatingMultiply<uint64_t>(Work.blocks(), Work.threads());
      llvm::Expected<Runner> Run = D.program().code(*K, Threads);
      if (!Run)
        return refuse(*K, Run.takeError());
      Work.WarpSize = Info.WarpSize;
      Work.StaticSharedBytes = Info.StaticSharedBytes;
      Work.DynamicSharedBytes = SharedBytes;
      Work.Arguments.resize(Info.ParameterBytes);
      for (auto [Index, Slot] : llvm::enumerate(Info.Parameters))
        std::memcpy(Work.Arguments.data() + Slot.Offset, Arguments[Index],
                    Slot.Size);
      D.launch(Id, K->Name, std::move(*Run), std::move(Work));
      return Success;
    });
  });
}

Status gputaint::emu::launchFunction(const void *Key, dim3 Grid, dim3 Block,
                                     void **Arguments, void **Extra,
                                     size_t SharedBytes, GPU(Stream_t) Stream,
                                     bool Cooperative) {
  if (!Extra)
    return launch(Key, Grid, Block, Arguments, SharedBytes, Stream,
                  Cooperative);
  // Each of these tags is followed by a pointer, and any other ends the list.
  constexpr uint64_t BufferTag = 1, SizeTag = 2;
  char *Buffer = nullptr;
  size_t Size = 0;
  for (; llvm::is_contained({BufferTag, SizeTag}, addressOf(*Extra));
       Extra += 2)
    if (addressOf(*Extra) == BufferTag)
      Buffer = static_cast<char *>(Extra[1]);
    else
      Size = *static_cast<size_t *>(Extra[1]);
  return withKernel(Key, [&](const KernelPtr &, const KernelInfo &Info) {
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
  return withKernel(Key, [&](const KernelPtr &K, const KernelInfo &Info) {
    GPU(FuncAttributes) Result = {};
    Result.sharedSizeBytes = Info.StaticSharedBytes;
    Result.localSizeBytes = Info.LocalBytes;
    Result.numRegs = int(Info.Registers);
    Result.maxThreadsPerBlock = int(Info.MaxThreads);
    Result.maxDynamicSharedSizeBytes = int(dynamicSharedLimit(*K, Info));
    Result.ptxVersion = Result.binaryVersion = 90;
    return give(Out, Result);
  });
}

EMULATOR_EXPORT Status GPU(FuncSetAttribute)(const void *Key,
                                             GPU(FuncAttribute) Attribute,
                                             int Value) {
  return withKernel(Key, [&](const KernelPtr &K, const KernelInfo &Info) {
    if (Attribute != GPU(FuncAttributeMaxDynamicSharedMemorySize))
      return Success;
    if (unsigned(Value) > OptInSharedLimit - Info.StaticSharedBytes)
      return GPU(ErrorInvalidValue);
    K->DynamicSharedLimit = Value;
    return Success;
  });
}
