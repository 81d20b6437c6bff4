//===- Pipeline.cpp - The steps of the method, as passes ------------------===//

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

/// A module has this flag once it has been through the late steps.
constexpr StringLiteral DoneFlag = "gputaint.mode";

/// What a step works on.
struct Job {
  FunctionAnalysisManager &functions() const {
    return Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M)
        .getManager();
  }

  Module &M;
  /// This is null for host code.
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
  // Erasure alone must still find the calls that use the device heap.
  if (FollowsCalls || (J.T && J.Options.erases()))
    sealLibrary(J.M, *J.T, J.Options.ForEmulator, !FollowsCalls);
  if (FollowsCalls) {
    // The back end would do the same, too late.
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
  bool IsAlone = !J.Options.tracks();
  return {.Markers = J.T->needsPatchStep() ? J.Options.IsPatched
                                           : !J.Options.ForEmulator,
          .Strict = IsAlone && J.Options.RejectsIncomplete,
          .WithoutTracking = IsAlone,
          .ForEmulator = J.Options.ForEmulator,
          .Method = J.Options.Wipe};
}

void eraseShared(const Job &J) {
  eraseSharedMemory(J.M, *J.T, eraseOptions(J));
}

/// Defines abi::AlsoErasesSymbol. Only its name matters.
void askRuntimeToErase(Module &M, const Target &T) {
  Type *Byte = Type::getInt8Ty(M.getContext());
  auto *Request =
      new GlobalVariable(M, Byte, false, GlobalValue::WeakAnyLinkage,
                         ConstantInt::get(Byte, 1), abi::AlsoErasesSymbol,
                         nullptr, GlobalValue::NotThreadLocal, T.globalSpace());
  Request->setVisibility(GlobalValue::ProtectedVisibility);
  appendToCompilerUsed(M, Request);
}

/// With tracking, the taint map tells the runtime which memory to erase.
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

/// Says on which modules a step runs. It does nothing on the others.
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

/// These are all the steps, in their order. The first runs early, and the last
/// only when it is asked for.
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

/// Returns false, after an error, if \p M is device code that is not supported.
bool checkTarget(Module &M) {
  Expected<std::unique_ptr<Target>> T = Target::create(M);
  if (T)
    return true;
  M.getContext().emitError("gputaint: " + toString(T.takeError()));
  return false;
}

template <size_t Index> struct StepPass : PassInfoMixin<StepPass<Index>> {
  static StringRef name() { return Steps[Index].Name; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    // The early step runs in every mode, so it leaves it to the later ones to
    // refuse a target.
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

void addStep(size_t Wanted, ModulePassManager &Passes) {
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    ((Index == Wanted ? Passes.addPass(StepPass<Index>()) : void()), ...);
  }(std::make_index_sequence<StepCount>());
}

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
