//===- Plugin.cpp - The entry point for clang and opt ---------------------===//

#include "passes/Pass.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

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

void registerPass(PassBuilder &Builder) {
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(gputaint::GPUTaintPass());
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "gputaint")
          Passes.addPass(gputaint::GPUTaintPass());
        return Name == "gputaint";
      });
}

bool beforeCodeGen(Module &M, TargetMachine &, CodeGenFileType,
                   raw_pwrite_stream &OS) {
  return gputaint::emitForEmulator(M, OS);
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  requireMatchingHost();
  return {LLVM_PLUGIN_API_VERSION, "GPUTaint", GPUTAINT_VERSION, registerPass,
          beforeCodeGen};
}
