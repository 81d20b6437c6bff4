//===- Pipeline.cpp - The steps of the method, as passes ------------------===//
//
// Each step is a function here that calls into the folder which does its work.
// The table Steps gives their order, the names of their passes, and the modules
// that each runs on. To add a step, add a function and a row.
//
//===----------------------------------------------------------------------===//

#include "passes/Pipeline.h"

#include "common/BitcodeWrapper.h"
#include "common/abi/AlsoErases.h"
#include "passes/HostRegistration.h"
#include "passes/LaunchArguments.h"
#include "passes/Options.h"
#include "passes/erase/Erase.h"
#include "passes/link/Link.h"
#include "passes/prepare/Duplication.h"
#include "passes/prepare/NativePaths.h"
#include "passes/prepare/Prepare.h"
#include "passes/support/Diagnostics.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The module flag that says that the late steps have run. It keeps a module
/// from being instrumented twice, as when its bitcode is compiled again.
constexpr StringLiteral DoneFlag = "gputaint.mode";

/// The module that a step works on, with its target and the options.
struct Job {
  FunctionAnalysisManager &functions() const {
    return Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M)
        .getManager();
  }

  Module &M;
  /// The module's target, or null for host code.
  const Target *T;
  PassOptions Options;
  ModuleAnalysisManager &Analyses;
};

void annotate(const Job &J) {
  bool Tracks = J.T && J.Options.tracks();
  takeAnnotations(J.M, Tracks ? J.T : nullptr);
  if (J.T)
    J.T->fixClangOutput(J.M);
  if (Tracks)
    holdBackDuplication(J.M);
  if (Tracks && J.Options.Tracking.Filtering.ChecksDivisions)
    markRemainderFunctions(J.M);
  bool FollowsCalls = Tracks || (J.T && J.Options.ForEmulator);
  // Erasure without tracking needs only the calls to the device's `malloc` and
  // `free` to stay recognisable, so it seals just those functions.
  if (FollowsCalls || (J.T && J.Options.erases()))
    sealLibrary(J.M, *J.T, J.Options.ForEmulator, !FollowsCalls);
  if (FollowsCalls) {
    // Make variadic functions take their extra arguments in a buffer, so that
    // taint follows them through ordinary stores and loads. The back end runs
    // the same pass, but only after tracking, and never for the emulator.
    if (any_of(J.M, [](const Function &F) {
          return F.isVarArg() && !F.isDeclaration();
        }))
      ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(J.M, J.Analyses);
  }
  for (const std::string &Path : J.Options.IgnoreLists)
    if (Error Failure = Tracks ? applyIgnoreList(J.M, Path) : Error::success())
      J.M.getContext().emitError("gputaint: " + toString(std::move(Failure)));
  if (!J.T && J.Options.tracks())
    announceLaunchArguments(J.M);
}

void registerModule(const Job &J) {
  registerWithRuntime(J.M, J.Options.Mode, J.Options.Tracking.Map);
}

void prepare(const Job &J) {
  const FilterOptions &Rules = J.Options.Tracking.Filtering;
  allowDuplication(J.M);
  if (J.Options.tracks() && Rules.tellsCauses())
    noteStartsOfLife(J.M);
  prepareModule(J.M, *J.T, J.Options.tracks());
  if (!J.Options.tracks())
    return;
  if (J.Options.NativePaths)
    saveNativePaths(J.M, *J.T);
  prepareForTracking(
      J.M, *J.T,
      {.Floats = Rules.FiniteZeros, .Divisions = Rules.ChecksDivisions},
      J.functions());
}

void printFilter(const Job &J) {
  Filter(J.M, *J.T, J.Options.Tracking.Filtering).print(errs(), J.M);
}

void track(const Job &J) { trackModule(J.M, *J.T, J.Options.Tracking); }

EraseOptions eraseOptions(const Job &J) {
  bool OnlyErases = !J.Options.tracks();
  return {.Markers = J.T->needsPatchStep() ? J.Options.IsPatched
                                           : !J.Options.ForEmulator,
          .Strict = OnlyErases && J.Options.RejectsIncomplete,
          .WithoutTracking = OnlyErases,
          .ForEmulator = J.Options.ForEmulator,
          .Method = J.Options.Wipe};
}

void eraseShared(const Job &J) {
  eraseSharedMemory(J.M, *J.T, eraseOptions(J));
}

/// Defines abi::AlsoErasesSymbol, which tells the runtime that this tracked
/// module is to be erased too. The runtime looks only for the name, and never
/// reads the value.
void askRuntimeToErase(Module &M, const Target &T) {
  Type *Byte = Type::getInt8Ty(M.getContext());
  auto *Request =
      new GlobalVariable(M, Byte, false, GlobalValue::WeakAnyLinkage,
                         ConstantInt::get(Byte, 1), abi::AlsoErasesSymbol,
                         nullptr, GlobalValue::NotThreadLocal, T.globalSpace());
  Request->setVisibility(GlobalValue::ProtectedVisibility);
  appendToCompilerUsed(M, Request);
}

/// Lets the runtime erase the module's variables and heap blocks. A tracked
/// module has listed those already, and so only has to ask for erasure.
void eraseGlobal(const Job &J) {
  if (!J.Options.tracks())
    eraseGlobalMemory(J.M, *J.T);
  else if (J.M.getNamedGlobal(abi::ModuleLinkSymbol))
    askRuntimeToErase(J.M, *J.T);
}

void joinPaths(const Job &J) { restoreNativePaths(J.M, *J.T); }

void eraseThreads(const Job &J) {
  auto Kernel = find_if(J.M, isKernel);
  if (!eraseOptions(J).Markers && !J.Options.ForEmulator && Kernel != J.M.end())
    diagnose(
        Kernel->getEntryBlock().front(), false,
        "registers and spill slots are not erased without the patch step; "
        "build with gputaint-clang++, or add what `gputaint flags` prints");
  eraseThreadMemory(J.M, *J.T, eraseOptions(J));
}

void link(const Job &J) {
  if (J.Options.Links)
    linkDeviceRuntime(J.M, *J.T, J.functions());
  if (J.Options.tracks() && !J.Options.ForEmulator)
    J.T->disableHarmfulPasses(J.M);
  J.T->finish(J.M, J.Options.erases(), !J.Options.ForEmulator);
}

/// Says on which modules a step runs. Tracking and Erasure mean device code in
/// a mode that tracks, or that erases. A step does nothing to other modules.
enum class For : uint8_t { All, Host, Device, Tracking, Erasure };

struct Step {
  bool appliesTo(const Job &J) const {
    if (Which == For::All || Which == For::Host)
      return Which == For::All || !J.T;
    return J.T && (Which != For::Tracking || J.Options.tracks()) &&
           (Which != For::Erasure || J.Options.erases());
  }

  StringLiteral Name;
  For Which;
  void (*Run)(const Job &);
};

/// All the steps, in their order. The first runs before LLVM's optimisations.
/// The last only prints, and runs only when `-passes` names it. All those
/// between are the late steps.
constexpr Step Steps[] = {
    {"gputaint-annotate", For::All, annotate},
    {"gputaint-register", For::Host, registerModule},
    {"gputaint-prepare", For::Device, prepare},
    {"gputaint-track", For::Tracking, track},
    {"gputaint-erase-shared", For::Erasure, eraseShared},
    {"gputaint-erase-global", For::Erasure, eraseGlobal},
    {"gputaint-join-paths", For::Tracking, joinPaths},
    {"gputaint-erase-threads", For::Erasure, eraseThreads},
    {"gputaint-link", For::Device, link},
    {"print<gputaint-filter>", For::Device, printFilter},
};
constexpr size_t StepCount = std::size(Steps);

/// Emits an error and returns false if \p M is device code for a target that is
/// not supported.
bool checkTarget(Module &M) {
  Expected<std::unique_ptr<Target>> T = Target::create(M);
  if (T)
    return true;
  M.getContext().emitError("gputaint: " + toString(T.takeError()));
  return false;
}

/// The pass that runs Steps[Index]. LLVM takes a pass's name from its type, so
/// each step needs a type of its own.
template <size_t Index> struct StepPass : PassInfoMixin<StepPass<Index>> {
  static StringRef name() { return Steps[Index].Name; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    // The early step runs even in mode `off`, in which an unsupported target is
    // no error. So only the later steps refuse such a target.
    if (M.getModuleFlag(DoneFlag) || (Index != 0 && !checkTarget(M)))
      return PreservedAnalyses::all();
    std::unique_ptr<Target> T =
        expectedToOptional(Target::create(M)).value_or(nullptr);
    Job J{M, T.get(), PassOptions::fromCommandLine(), Analyses};
    if (!Steps[Index].appliesTo(J))
      return PreservedAnalyses::all();
    Steps[Index].Run(J);
    return PreservedAnalyses::none();
  }
};

/// Adds the pass for Steps[Wanted]. The fold picks the type of StepPass for an
/// index that is known only at run time.
void addStep(size_t Wanted, ModulePassManager &Passes) {
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    ((Index == Wanted ? Passes.addPass(StepPass<Index>()) : void()), ...);
  }(std::make_index_sequence<StepCount>());
}

/// The pass that runs all the late steps in order, and then sets DoneFlag.
struct LateSteps : PassInfoMixin<LateSteps> {
  static StringRef name() { return "gputaint"; }
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    abi::Mode Mode = PassOptions::fromCommandLine().Mode;
    if (Mode == abi::Mode::Off || M.getModuleFlag(DoneFlag) || !checkTarget(M))
      return PreservedAnalyses::all();
    ModulePassManager Passes;
    for (size_t Index = 1; Index + 1 < StepCount; ++Index)
      addStep(Index, Passes);
    Passes.run(M, Analyses);
    M.addModuleFlag(Module::Max, DoneFlag, uint32_t(Mode));
    return PreservedAnalyses::none();
  }
};

} // namespace

void addEarlyStep(ModulePassManager &Passes) { addStep(0, Passes); }

void addLateSteps(ModulePassManager &Passes) { Passes.addPass(LateSteps()); }

bool addPassByName(StringRef Name, ModulePassManager &Passes) {
  if (Name == LateSteps::name()) {
    addEarlyStep(Passes);
    addLateSteps(Passes);
    return true;
  }
  const Step *Found = find_if(Steps, [&](Step S) { return S.Name == Name; });
  if (Found != std::end(Steps))
    addStep(Found - Steps, Passes);
  return Found != std::end(Steps);
}

void forEachPassName(function_ref<void(StringRef)> Visit) {
  for (const Step &Each : Steps)
    Visit(Each.Name);
}

bool emitForEmulator(Module &M, raw_ostream &OS) {
  if (!PassOptions::fromCommandLine().ForEmulator ||
      !M.getTargetTriple().isGPU())
    return false;
  SmallString<0> Bitcode;
  raw_svector_ostream Stream(Bitcode);
  WriteBitcodeToFile(M, Stream);
  OS << wrapBitcode(Bitcode.str());
  return true;
}

} // namespace gputaint
