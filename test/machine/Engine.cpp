//===- Engine.cpp - Puts the runner behind the emulator's CUDA API ----------------------------===//
//
// The emulator runs IR, so it cannot show what ptxas and the patch step make of a kernel. The
// runner in this folder executes the sm_90 machine code itself, which lets tests count instructions
// and look for residue in registers. See docs/machine.md.
//
// The emulator provides memory, streams, copies and graphs. Linking this engine in place of its JIT
// makes a libcudart that executes machine code:
//
//   FatBinary --> Cubin --> Listing      pick the code, load it, and have nvdisasm print it
//   Grid --> Warp --> Step               run a launch's blocks, one instruction at a time
//   Instruction.h and its tables         decode each line, and say which function executes it
//
// `gputaint-machine` passes its options through the environment.
//
//===------------------------------------------------------------------------------------------===//

#include "emulator/device/Device.h"
#include "test/machine/FatBinary.h"
#include "test/machine/Grid.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

#include <cfenv>
#include <cstdio>

using namespace llvm;

namespace gputaint::machine {

namespace {

/// Ends the process when the runner cannot do what a GPU would. Returning an error would not do,
/// because a program may ignore it and then pass a test with a kernel that never ran.
[[noreturn]] void exitWithError(const Twine &Subject, Error Reason) {
  constexpr int Status = 70;
  std::fflush(nullptr);
  errs() << "gputaint-machine: error: " << Subject << ": " << toString(std::move(Reason)) << '\n';
  std::_Exit(Status);
}

StringRef setting(const char *Variable) {
  const char *Value = std::getenv(Variable);
  return Value ? Value : "";
}

class Machine final : public emu::Engine {
public:
  Machine(const emu::Options &Settings, emu::Heap &Memory)
      : Memory(Memory), Processors(Settings.Processors) {}

  Expected<std::unique_ptr<emu::DeviceCode>> load(const void *Data) override;
  std::string copyBinary(const char *Data, uint64_t Limit) const override {
    return findBinary(Data, Limit).str();
  }
  std::optional<emu::Fault> run(Cubin &Module, const Kernel &K, const emu::Launch &Work);

private:
  void report(Cubin &Module, const Kernel &K, const emu::Launch &Work, const Counts &Executed);

  const bool PrintsCounts = !setting("GPUTAINT_MACHINE_COUNTS").empty();
  const bool PrintsResidue = !setting("GPUTAINT_MACHINE_RESIDUE").empty();
  const std::string ProfileFolder = setting("GPUTAINT_MACHINE_PROFILE").str();
  emu::Heap &Memory;
  /// Lets only one kernel run at a time. It guards the processors and the lines of every Listing.
  std::mutex Busy;
  std::vector<Multiprocessor> Processors;
};

class MachineCode final : public emu::DeviceCode {
public:
  MachineCode(Machine &Owner, std::unique_ptr<Cubin> Module)
      : Owner(Owner), Module(std::move(Module)) {}

  uint64_t variableStorage() const override { return Module->storage(); }
  std::optional<emu::Architecture> architecture() const override {
    return emu::Architecture{"sm_90", WarpSize};
  }
  std::optional<emu::Variable> variable(StringRef Name) const override {
    return Module->variable(Name);
  }

  Expected<emu::KernelInfo> describe(StringRef Name) const override {
    if (const Kernel *K = Module->kernel(Name))
      return K->Info;
    return createStringError("the cubin has no such kernel");
  }

  Expected<emu::Runner> prepare(const emu::KernelInfo &Info, uint64_t /*Threads*/) override {
    if (Error Failure = Module->disassemble())
      exitWithError("cannot read the device code", std::move(Failure));
    return [this, K = Module->kernel(Info.Name)](emu::Launch &Work) {
      return Owner.run(*Module, *K, Work);
    };
  }

private:
  Machine &Owner;
  std::unique_ptr<Cubin> Module;
};

Expected<std::unique_ptr<emu::DeviceCode>> Machine::load(const void *Data) {
  Expected<std::string> Binary = selectCubin(findBinary(static_cast<const char *>(Data)));
  Expected<std::unique_ptr<Cubin>> Module =
      Binary ? Cubin::load(std::move(*Binary), Memory) : Binary.takeError();
  if (!Module)
    exitWithError("cannot load the device code", Module.takeError());
  return std::make_unique<MachineCode>(*this, std::move(*Module));
}

std::optional<emu::Fault> Machine::run(Cubin &Module, const Kernel &K, const emu::Launch &Work) {
  std::scoped_lock Lock(Busy);
  // Kernels must not inherit the rounding and denormal modes that the host program may have set.
  std::fenv_t HostModes;
  std::fegetenv(&HostModes);
  std::fesetenv(FE_DFL_ENV);
  scope_exit Restore([&] { std::fesetenv(&HostModes); });

  bool Reports = PrintsCounts || !ProfileFolder.empty();
  Counts Executed;
  Residue LeftBehind;
  Expected<std::optional<emu::Fault>> Outcome =
      Work.Cooperative ? createStringError("a cooperative launch is not supported")
                       : Grid(Module, K, Work, Memory, Processors, Reports ? &Executed : nullptr,
                              PrintsResidue ? &LeftBehind : nullptr)
                             .run();
  if (!Outcome)
    exitWithError("kernel '" + demangle(K.Info.Name) + "'", Outcome.takeError());
  if (Reports)
    report(Module, K, Work, Executed);
  if (PrintsResidue)
    std::puts(formatv("residue {0} registers={1} uniforms={2} predicates={3} stack={4} shared={5}",
                      K.Info.Name, LeftBehind.Registers, LeftBehind.Uniforms, LeftBehind.Predicates,
                      LeftBehind.Stack, LeftBehind.Shared)
                  .str()
                  .c_str());
  return *Outcome;
}

/// Prints the counts of a launch, writes its profile, and resets the counters. The counts go
/// through the program's own standard output, so that they keep their order with what it prints.
void Machine::report(Cubin &Module, const Kernel &K, const emu::Launch &Work,
                     const Counts &Executed) {
  uint64_t Warps = Work.blocks() * divideCeil(Work.threads(), WarpSize), Issues = 0, Lanes = 0;
  for (const Listing::Line &L : Module.code().lines()) {
    Issues += L.Issues;
    Lanes += L.Lanes;
  }
  std::string Summary =
      formatv("counts {0} threads={1} warps={2} registers={3} shared={4} instructions={5} "
              "thread_instructions={6} sectors={7} distinct={8} atomics={9} local={10}",
              K.Info.Name, Work.blocks() * Work.threads(), Warps, K.Info.Registers,
              Work.StaticSharedBytes + Work.DynamicSharedBytes, Issues, Lanes, Executed.Sectors,
              Executed.DistinctSectors.size(), Executed.Atomics, Executed.LocalAccesses);
  if (PrintsCounts)
    std::puts(Summary.c_str());
  if (!ProfileFolder.empty()) {
    constexpr size_t LongestName = 80;
    std::string Path = formatv("{0}/{1:d4}-{2}.txt", ProfileFolder, Work.Number,
                               StringRef(K.Info.Name).take_front(LongestName));
    std::error_code Failure;
    raw_fd_ostream OS(Path, Failure);
    if (Failure)
      exitWithError(Path, errorCodeToError(Failure));
    OS << Summary << '\n';
    Module.code().printProfile(OS, Warps);
  }
  for (Listing::Line &L : Module.code().lines())
    L.Issues = L.Lanes = 0;
}

} // namespace

} // namespace gputaint::machine

std::unique_ptr<gputaint::emu::Engine> gputaint::emu::Engine::create(const Options &Settings,
                                                                     Heap &Memory) {
  return std::make_unique<machine::Machine>(Settings, Memory);
}
