//===- Plugin.cpp - The entry point for clang's front end -----------------===//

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

abi::Mode (*ChosenMode)();

/// Clang registers the variable with the vendor's runtime, whichever way it
/// links relocatable code. The pass fills it in.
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
