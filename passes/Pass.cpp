//===- Pass.cpp - The gputaint pass and its options -----------------------===//

#include "passes/Pass.h"

#include "common/EmulatorImage.h"
#include "passes/Diagnostics.h"
#include "passes/HostRegistration.h"
#include "passes/erase/Erase.h"
#include "passes/prepare/NativePaths.h"
#include "passes/prepare/Prepare.h"
#include "passes/shadow/Track.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"

using namespace llvm;

namespace gputaint {

namespace {

enum class FilterKind : uint8_t { Both, Forward, Backward, None };
enum class Incomplete : uint8_t { Reject, Accept };
enum class Check : uint8_t { Branch, Address };
enum class Switch : uint8_t { On, Off };

auto onOrOff() {
  return cl::values(clEnumValN(Switch::On, "on", ""),
                    clEnumValN(Switch::Off, "off", ""));
}

cl::opt<abi::Mode> ModeOption(
    "gputaint-mode", cl::desc("What gputaint adds"), cl::init(abi::Mode::Both),
    cl::values(clEnumValN(abi::Mode::Both, "both", "track and erase"),
               clEnumValN(abi::Mode::Track, "track", "track only"),
               clEnumValN(abi::Mode::Erase, "erase", "erase only"),
               clEnumValN(abi::Mode::Off, "off", "nothing")));
cl::opt<FilterKind> FilterOption(
    "gputaint-filter", cl::desc("Which reachability filters run"),
    cl::init(FilterKind::Both),
    cl::values(clEnumValN(FilterKind::Both, "both", ""),
               clEnumValN(FilterKind::Forward, "forward", "from sources"),
               clEnumValN(FilterKind::Backward, "backward", "from sinks"),
               clEnumValN(FilterKind::None, "none", "")));
cl::opt<Switch> PackOption("gputaint-pack",
                           cl::desc("Pack register taint into words"),
                           cl::init(Switch::On), onOrOff());
cl::opt<Switch> NativeOption("gputaint-native",
                             cl::desc("Skip tracking until there is a secret"),
                             cl::init(Switch::On), onOrOff());
cl::opt<Switch> AddressOption("gputaint-address",
                              cl::desc("Secret addresses taint"),
                              cl::init(Switch::On), onOrOff());
cl::opt<Switch> ControlOption("gputaint-control",
                              cl::desc("Secret conditions taint"),
                              cl::init(Switch::On), onOrOff());
cl::opt<Incomplete> IncompleteOption(
    "gputaint-incomplete", cl::desc("In mode erase, what cannot be erased"),
    cl::init(Incomplete::Reject),
    cl::values(clEnumValN(Incomplete::Reject, "reject", "is an error"),
               clEnumValN(Incomplete::Accept, "accept", "is a warning")));
cl::opt<bool>
    SledsOption("gputaint-sleds", cl::Hidden,
                cl::desc("The patch step will wipe registers and stack"));
cl::bits<Check>
    CheckOption("gputaint-check", cl::CommaSeparated,
                cl::desc("What else must not depend on a secret"),
                cl::values(clEnumValN(Check::Branch, "branch", ""),
                           clEnumValN(Check::Address, "address", "")));
cl::list<std::string>
    IgnoreListOption("gputaint-ignorelist",
                     cl::desc("Functions and files not to track"));
cl::opt<Inlining> InlineOption(
    "gputaint-inline", cl::desc("Which global accesses are tracked inline"),
    cl::init(Inlining::Auto),
    cl::values(clEnumValN(Inlining::Auto, "auto", "those in the deepest loops"),
               clEnumValN(Inlining::All, "all", ""),
               clEnumValN(Inlining::None, "none", "")));
cl::opt<bool> EmulateOption("gputaint-emulate", cl::Hidden,
                            cl::desc("Emit device IR for the emulator"));
cl::opt<bool> LinkOption("gputaint-link", cl::Hidden, cl::init(true),
                         cl::desc("Link and inline the device runtime"));

constexpr StringLiteral DoneFlag = "gputaint.mode";

FilterOptions filterOptions() {
  return {
      FilterOption == FilterKind::Both || FilterOption == FilterKind::Forward,
      FilterOption == FilterKind::Both || FilterOption == FilterKind::Backward,
      AddressOption == Switch::On,
      ControlOption == Switch::On,
      CheckOption.isSet(Check::Branch),
      CheckOption.isSet(Check::Address)};
}

void warnThatRegistersStay(const Module &M) {
  if (auto Kernel = find_if(M, isKernel); Kernel != M.end())
    diagnose(
        Kernel->getEntryBlock().front(), false,
        "registers and spill slots are not erased without the patch step; "
        "build with gputaint-clang++, or add what `gputaint flags` prints");
}

void instrumentDevice(Module &M, const Target &T,
                      FunctionAnalysisManager &Analyses) {
  DeviceLibrary Library(M, T);
  prepareModule(M, T, abi::tracks(ModeOption));
  SharedTaint Known;
  std::optional<NativePaths> Native;
  if (abi::tracks(ModeOption)) {
    if (NativeOption == Switch::On)
      Native.emplace(M, T);
    prepareForTracking(M, T, Analyses);
    Known =
        trackModule(M, T, Library, filterOptions(), PackOption == Switch::On);
  }
  auto Restore = [&] {
    if (Native)
      Native->restore(Library);
  };
  if (!abi::erases(ModeOption)) {
    Restore();
  } else {
    bool Markers = T.needsPatchStep() ? SledsOption : !EmulateOption;
    if (!Markers && !EmulateOption)
      warnThatRegistersStay(M);
    eraseModule(M, T, Library, Known,
                {Markers,
                 ModeOption == abi::Mode::Erase &&
                     IncompleteOption == Incomplete::Reject,
                 ModeOption == abi::Mode::Erase},
                Restore);
  }
  // Some functions are gone, and others may have taken their addresses.
  Analyses.clear();
  if (LinkOption)
    Library.link(InlineOption, Analyses);
  if (abi::tracks(ModeOption) && !EmulateOption)
    T.spareBackEnd(M);
  T.finish(M, abi::erases(ModeOption), !EmulateOption);
  Analyses.clear();
}

Error instrument(Module &M, ModuleAnalysisManager &Analyses) {
  Expected<std::unique_ptr<Target>> T = Target::create(M);
  if (!T)
    return T.takeError();
  M.addModuleFlag(Module::Max, DoneFlag, uint32_t(ModeOption.getValue()));
  if (*T)
    instrumentDevice(
        M, **T,
        Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
  else
    registerWithRuntime(M, ModeOption);
  return Error::success();
}

} // namespace

bool isTracking() { return abi::tracks(ModeOption); }

PreservedAnalyses EarlyPass::run(Module &M, ModuleAnalysisManager &Analyses) {
  if (M.getModuleFlag(DoneFlag))
    return PreservedAnalyses::all();
  // The main pass says what is wrong with the target.
  std::unique_ptr<Target> T =
      expectedToOptional(Target::create(M)).value_or(nullptr);
  bool Tracks = T && isTracking();
  bool Changed = takeAnnotations(M, Tracks ? T.get() : nullptr);
  Changed |= T && T->mend(M);
  if (Tracks || (T && EmulateOption)) {
    Changed |= sealLibrary(M, *T, EmulateOption);
    // The back end would do the same, too late.
    if (any_of(M, [](const Function &F) {
          return F.isVarArg() && !F.isDeclaration();
        }))
      Changed |= !ExpandVariadicsPass(ExpandVariadicsMode::Lowering)
                      .run(M, Analyses)
                      .areAllPreserved();
  }
  for (const std::string &Path : IgnoreListOption)
    if (Error Failure = Tracks ? applyIgnoreList(M, Path) : Error::success())
      M.getContext().emitError("gputaint: " + toString(std::move(Failure)));
  return Changed || !IgnoreListOption.empty() ? PreservedAnalyses::none()
                                              : PreservedAnalyses::all();
}

PreservedAnalyses GPUTaintPass::run(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  if (ModeOption == abi::Mode::Off || M.getModuleFlag(DoneFlag))
    return PreservedAnalyses::all();
  if (Error Failure = instrument(M, Analyses))
    M.getContext().emitError("gputaint: " + toString(std::move(Failure)));
  return PreservedAnalyses::none();
}

bool emitForEmulator(Module &M, raw_ostream &OS) {
  if (!EmulateOption || !M.getTargetTriple().isGPU())
    return false;
  SmallString<0> Bitcode;
  raw_svector_ostream Stream(Bitcode);
  WriteBitcodeToFile(M, Stream);
  OS << emulatorImage(Bitcode.str());
  return true;
}

} // namespace gputaint
