//===- Plugin.cpp - The entry point for clang and opt ---------------------===//

#include "common/abi/Annotations.h"
#include "passes/Options.h"
#include "passes/Pipeline.h"
#include "passes/prepare/Duplication.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdio>
#include <dlfcn.h>

using namespace llvm;

namespace {

/// Another version would load this library, with its own LLVM, and then crash.
void requireMatchingHost() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  using GetVersion = void(unsigned *, unsigned *, unsigned *);
  if (void *Symbol = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<GetVersion *>(Symbol)(&Major, &Minor, &Patch);
  // A host too old to have the function leaves it to this library's LLVM, which
  // then also answers for a function that every version has.
  Dl_info Versioned{}, Common{};
  dladdr(dlsym(RTLD_DEFAULT, "LLVMGetVersion"), &Versioned);
  dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &Common);
  if (Major == LLVM_VERSION_MAJOR && Versioned.dli_fbase == Common.dli_fbase)
    return;
  std::fprintf(stderr, "gputaint: error: this plugin needs clang %d\n",
               LLVM_VERSION_MAJOR);
  std::_Exit(1);
}

/// The front end's part is a library of its own, beside this one, because its
/// references to clang would keep `opt` and `lld` from loading the passes.
void loadFrontEnd() {
  if (!dlsym(RTLD_DEFAULT, "_ZN5clang15PluginASTAction6anchorEv"))
    return;
  Dl_info Own{};
  dladdr(reinterpret_cast<void *>(&loadFrontEnd), &Own);
  SmallString<128> Path;
  if (sys::fs::real_path(Own.dli_fname, Path))
    Path = Own.dli_fname;
  sys::path::remove_filename(Path);
  sys::path::append(Path, "libGPUTaintClang.so");
  void *Library = dlopen(Path.c_str(), RTLD_NOW);
  void *Connect = Library ? dlsym(Library, "gputaintConnect") : nullptr;
  if (!Connect) {
    std::fprintf(stderr, "gputaint: error: %s\n", dlerror());
    std::_Exit(1);
  }
  reinterpret_cast<decltype(gputaintConnect) *>(Connect)(
      [] { return gputaint::PassOptions::fromCommandLine().Mode; });
}

void registerPass(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        gputaint::addEarlyStep(Passes);
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        gputaint::addLateSteps(Passes);
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        return gputaint::addPassByName(Name, Passes);
      });
  PassInstrumentationCallbacks *Callbacks =
      Builder.getPassInstrumentationCallbacks();
  if (!Callbacks)
    return;
  gputaint::registerDuplicationControl(*Callbacks);
  // This lets options such as -print-after name a step.
  gputaint::forEachPassName(
      [&](StringRef Name) { Callbacks->addClassToPassName(Name, Name); });
}

bool beforeCodeGen(Module &M, TargetMachine &, CodeGenFileType,
                   raw_pwrite_stream &OS) {
  return gputaint::emitForEmulator(M, OS);
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  requireMatchingHost();
  loadFrontEnd();
  return {LLVM_PLUGIN_API_VERSION, "GPUTaint", GPUTAINT_VERSION, registerPass,
          beforeCodeGen};
}
