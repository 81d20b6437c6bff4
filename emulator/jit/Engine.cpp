//===- Engine.cpp - Runs device IR by compiling it for the CPU ------------===//
//
// This is the emulator's implementation of device/Engine.h. A module is an
// IRModule, the Compiler turns its kernels into native code, and a
// ProcessorPool runs them. Most kernels in a test run briefly, so a kernel is
// first compiled quickly, and compiled again with optimisation once that will
// pay.
//
//===----------------------------------------------------------------------===//

#include "emulator/device/Engine.h"

#include "common/BitcodeWrapper.h"
#include "emulator/device/Heap.h"
#include "emulator/device/Options.h"
#include "emulator/exec/ProcessorPool.h"
#include "emulator/jit/Compiler.h"

#include <chrono>

using namespace llvm;

namespace gputaint::emu {

namespace {

/// A kernel is optimised once a launch has this many threads, or once it has
/// run for this long in all.
constexpr uint64_t ManyThreads = 1 << 17;
constexpr uint64_t LongRunNanoseconds = 100'000'000;

struct CompiledKernel {
  KernelEntry Entry = nullptr;
  bool Optimized = false;
  std::atomic<uint64_t> NanosecondsRun = 0;
};

class JitEngine final : public Engine {
public:
  JitEngine(const Options &Settings, Heap &Memory)
      : Settings(Settings), Memory(Memory), Processors(Settings.Processors) {}

  Expected<std::unique_ptr<DeviceCode>> load(const void *Data) override;

  std::string copyBinary(const char *Data, uint64_t Limit) const override {
    StringRef Bitcode = findBitcode(Data, Limit);
    return Bitcode.empty() ? "" : wrapBitcode(Bitcode);
  }

  Schedule schedule() const {
    if (Settings.Seed)
      return Schedule::Random;
    return Settings.Lockstep ? Schedule::Lockstep : Schedule::Serial;
  }

  /// Compiles \p Kernel into \p Code, unless \p Code already holds a version
  /// that is good enough for a launch of \p Threads threads.
  Error compile(const IRModule &From, const KernelInfo &Kernel,
                uint64_t Threads, CompiledKernel &Code) {
    bool Optimize = Settings.Optimize.value_or(
        Threads >= ManyThreads || Code.NanosecondsRun >= LongRunNanoseconds);
    if (Code.Entry && (Code.Optimized || !Optimize))
      return Error::success();
    std::scoped_lock Lock(Compiling);
    if (!Jit)
      if (Error Failure = Compiler::create().moveInto(Jit))
        return Failure;
    if (Error Failure = Jit->compile(From, Kernel, Optimize, schedule())
                            .moveInto(Code.Entry))
      return Failure;
    Code.Optimized = Optimize;
    return Error::success();
  }

  std::optional<Fault> run(Launch &Work, CompiledKernel &Code) {
    auto Start = std::chrono::steady_clock::now();
    std::optional<Fault> Failure = Processors.run(Work);
    Code.NanosecondsRun +=
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - Start)
            .count();
    return Failure;
  }

private:
  const Options &Settings;
  Heap &Memory;
  ProcessorPool Processors;
  /// Guards the compiler, which all devices share and which is made on first
  /// use.
  std::mutex Compiling;
  std::unique_ptr<Compiler> Jit;
};

class JitCode final : public DeviceCode {
public:
  JitCode(JitEngine &Owner, std::unique_ptr<IRModule> Source)
      : Owner(Owner), Source(std::move(Source)) {}

  uint64_t variableStorage() const override {
    return Source->variableStorage();
  }
  std::optional<Architecture> architecture() const override {
    return Source->architecture();
  }
  std::optional<Variable> variable(StringRef Name) const override {
    return Source->variable(Name);
  }
  Expected<KernelInfo> describe(StringRef Name) const override {
    return Source->describe(Name);
  }

  Expected<Runner> prepare(const KernelInfo &Kernel,
                           uint64_t Threads) override {
    std::shared_ptr<CompiledKernel> &Code = Kernels[Kernel.Name];
    if (!Code)
      Code = std::make_shared<CompiledKernel>();
    if (Error Failure = Owner.compile(*Source, Kernel, Threads, *Code))
      return Failure;
    bool YieldsToSpins =
        !Source->isForAMD() || Owner.schedule() != Schedule::Lockstep;
    return
        [&Jit = Owner, Code, Entry = Code->Entry, YieldsToSpins](Launch &Work) {
          Work.Entry = Entry;
          Work.YieldsToSpins = YieldsToSpins;
          return Jit.run(Work, *Code);
        };
  }

private:
  JitEngine &Owner;
  std::unique_ptr<IRModule> Source;
  std::map<std::string, std::shared_ptr<CompiledKernel>> Kernels;
};

Expected<std::unique_ptr<DeviceCode>> JitEngine::load(const void *Data) {
  Expected<std::unique_ptr<IRModule>> Source =
      IRModule::load(Data, [&](uint64_t Size) {
        return Memory.allocate(Size, Heap::Kind::Variables);
      });
  if (!Source)
    return Source.takeError();
  return std::make_unique<JitCode>(*this, std::move(*Source));
}

} // namespace

std::unique_ptr<Engine> Engine::create(const Options &Settings, Heap &Memory) {
  return std::make_unique<JitEngine>(Settings, Memory);
}

} // namespace gputaint::emu

/// The taint runtime looks for this symbol to learn that it runs on the
/// emulator, and must therefore load its own kernel as bitcode.
extern "C" __attribute__((visibility("default"))) int
gputaintEmulatorVersion() {
  return 1;
}
