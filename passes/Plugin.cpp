//===- Plugin.cpp - The entry point for clang and opt ---------------------===//
//
// Clang and opt load this library and call llvmGetPassPluginInfo(). It checks
// that they are the LLVM it was built for, loads the front end's part of the
// plugin, and registers the steps of Pipeline.h.
//
//===----------------------------------------------------------------------===//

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

/// Ends the process with a clear message unless it is the major version of LLVM
/// that the plugin was built for. Another version would load this library
/// together with a second LLVM, and crash later.
void requireMatchingHost() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  using GetVersion = void(unsigned *, unsigned *, unsigned *);
  if (void *Symbol = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<GetVersion *>(Symbol)(&Major, &Minor, &Patch);
  // In a host that is too old to have LLVMGetVersion, the look-up finds the one
  // in this library's own LLVM. That shows as its being in another file than a
  // function that every version has.
  Dl_info Versioned{}, Common{};
  dladdr(dlsym(RTLD_DEFAULT, "LLVMGetVersion"), &Versioned);
  dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &Common);
  if (Major == LLVM_VERSION_MAJOR && Versioned.dli_fbase == Common.dli_fbase)
    return;
  std::fprintf(stderr, "gputaint: error: this plugin needs clang %d\n",
               LLVM_VERSION_MAJOR);
  std::_Exit(1);
}

/// Loads the front end's part of the plugin if the host is clang. That part is
/// a library of its own, beside this one, because its references to clang would
/// keep `opt` and `lld` from loading the passes.
///
/// LLVM does not tell a pass plugin what its host is, so this looks for the
/// mangled name of a function that only clang has. This look-up can go when
/// LLVM gives a plugin a way to ask.
void loadFrontEnd() {
  if (!dlsym(RTLD_DEFAULT, "_ZN5clang15PluginASTAction6anchorEv"))
    return;
  Dl_info ThisLibrary{};
  dladdr(reinterpret_cast<void *>(&loadFrontEnd), &ThisLibrary);
  SmallString<128> Path;
  if (sys::fs::real_path(ThisLibrary.dli_fname, Path))
    Path = ThisLibrary.dli_fname;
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
