//===- Plugin.cpp - The entry point for clang's front end -----------------===//
//
// This library is the part of gputaint that needs clang's AST. The pass plugin
// loads it, so a user names only one plugin. It registers an action that runs
// before clang's code generation:
//
//   Attributes.cpp       turns the gputaint attributes into annotations,
//                        which passes/prepare/Annotations.cpp picks up
//   Checks.h             diagnoses attributes that would have no effect
//   SharedBarriers.h     accepts a __shared__ cuda::barrier, as nvcc does
//   SpacedLaunches.h     accepts `kernel << <1, 1 >> >()`, as nvcc does
//   ManagedVariables.h   refuses the uses of __managed__ that clang gets wrong
//
// With `-fgpu-rdc`, this file also declares the variable through which the
// runtime finds each file's tables.
//
//===----------------------------------------------------------------------===//

#include "common/abi/Annotations.h"

#include "clang-plugin/Checks.h"
#include "clang-plugin/ManagedVariables.h"
#include "clang-plugin/SharedBarriers.h"
#include "clang-plugin/SpacedLaunches.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MD5.h"

using namespace clang;

namespace gputaint {
namespace {

/// Returns the mode on the command line. The pass plugin owns the options, and
/// sets this through gputaintConnect().
abi::Mode (*ChosenMode)();

/// Declares the link of a relocatable file, under a name that is unique to the
/// file. As a device variable of the source, it is registered with the vendor's
/// runtime by clang itself, however the program is linked. The pass fills in
/// its contents.
void declareUnitLink(CompilerInstance &Compiler, StringRef File) {
  const std::string &Unit = Compiler.getLangOpts().CUID;
  bool Tracks = abi::tracks(ChosenMode());
  Preprocessor &PP = Compiler.getPreprocessor();
  PP.setPredefines(llvm::formatv(
      "{0}\n# 1 \"<gputaint>\" 3\nextern \"C\" {{ __attribute__((device, used, "
      "aligned(8))) char {1}{2:x-}[{3}]; }\n",
      PP.getPredefines(),
      Tracks ? abi::UnitLinkPrefix : abi::UnitErasureLinkPrefix,
      llvm::MD5Hash(Unit.empty() ? File : Unit),
      Tracks ? sizeof(abi::ModuleLink) : sizeof(abi::ErasureLink)));
}

class Action final : public PluginASTAction {
public:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    const LangOptions &Language = Compiler.getLangOpts();
    if (Language.CUDA && Language.GPURelocatableDeviceCode &&
        ChosenMode() != abi::Mode::Off)
      declareUnitLink(Compiler, File);
    if (Language.CUDA && !Language.HIP)
      acceptSpacedLaunches(Compiler.getPreprocessor());
    std::vector<std::unique_ptr<ASTConsumer>> All;
    All.push_back(createChecker());
    if (Language.CUDA)
      All.push_back(createBarrierAdapter());
    if (Language.CUDA && !Language.HIP && !Language.CUDAIsDevice)
      All.push_back(createManagedVariableChecker(Compiler.getPreprocessor()));
    return std::make_unique<MultiplexConsumer>(std::move(All));
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<Action> Registration("gputaint",
                                                 "taint tracking for GPU code");

} // namespace
} // namespace gputaint

void gputaintConnect(gputaint::abi::Mode (*ChosenMode)()) {
  gputaint::ChosenMode = ChosenMode;
}
