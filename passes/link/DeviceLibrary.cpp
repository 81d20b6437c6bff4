//===- DeviceLibrary.cpp - Calls to the embedded device runtime -----------===//

#include "passes/link/DeviceLibrary.h"
#include "common/abi/Module.h"
#include "passes/analysis/Effects.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace gputaint {

namespace {

constexpr StringLiteral Prefix = abi::DevicePrefix;

} // namespace

DeviceLibrary::DeviceLibrary(Module &M, const Target &T)
    : M(M), T(T), Runtime(cantFail(parseBitcodeFile(
                      {T.runtimeBitcode(), "gputaint"}, M.getContext()))) {}

DeviceLibrary::~DeviceLibrary() = default;

CallInst *DeviceLibrary::call(IRBuilderBase &B, StringRef Name,
                              ArrayRef<Value *> Args) {
  const Function *Model = Runtime->getFunction((Prefix + Name).str());
  SmallVector<Value *> Fitted;
  for (auto [Arg, Ty] : zip_equal(Args, Model->getFunctionType()->params()))
    Fitted.push_back(Ty->isPointerTy() ? B.CreateAddrSpaceCast(Arg, Ty)
                                       : B.CreateZExtOrTrunc(Arg, Ty));
  return B.CreateCall(
      M.getOrInsertFunction(Model->getName(), Model->getFunctionType()),
      Fitted);
}

void DeviceLibrary::link(Inlining Accesses, FunctionAnalysisManager &Analyses) {
  // The runtime takes on the program's architecture and module flags.
  Runtime->setDataLayout(M.getDataLayout());
  Runtime->setTargetTriple(M.getTargetTriple());
  for (NamedMDNode &Node : make_early_inc_range(Runtime->named_metadata()))
    Runtime->eraseNamedMetadata(&Node);
  if (GlobalVariable *Unit = unitLink(M))
    Runtime->getNamedGlobal(abi::ModuleLinkSymbol)->setName(Unit->getName());
  auto Model = find_if(M, isKernel);
  if (Model == M.end())
    Model = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  for (Function &F : *Runtime) {
    T.adaptRuntime(F);
    for (StringRef Key : {"target-cpu", "target-features"}) {
      F.removeFnAttr(Key);
      if (Model != M.end() && Model->hasFnAttribute(Key) && !F.isDeclaration())
        F.addFnAttr(Model->getFnAttribute(Key));
    }
  }

  SmallVector<Function *> Program = to_vector(make_pointer_range(
      make_filter_range(M, [](Function &F) { return !F.isDeclaration(); })));
  SmallPtrSet<Function *, 16> Linked;
  Linker::linkModules(M, std::move(Runtime), Linker::LinkOnlyNeeded);
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasLocalLinkage() &&
        F.getName().starts_with(Prefix) && !isKernel(F)) {
      F.setLinkage(Function::InternalLinkage);
      Linked.insert(&F);
    }

  inlineRuntime(Program, Linked, Accesses, Analyses);
  for (Function &F : make_early_inc_range(M))
    if (Linked.contains(&F) && F.use_empty())
      F.eraseFromParent();
}

void startPrologue(IRBuilderBase &B, Function &F) {
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Scope->getLine(), 0, Scope));
}

GlobalVariable *addSharedVariable(Function &Kernel, Type *Ty, StringRef Purpose,
                                  const Target &T) {
  auto *G = new GlobalVariable(
      *Kernel.getParent(), Ty, false, GlobalValue::InternalLinkage,
      UndefValue::get(Ty), Kernel.getName() + "." + Purpose, nullptr,
      GlobalValue::NotThreadLocal, T.sharedSpace());
  G->setAlignment(Align(4));
  return G;
}

void markAsInstrumentation(Instruction &I) { I.setNoSanitizeMetadata(); }

bool isInstrumentation(const Instruction &I) {
  return I.hasMetadata(LLVMContext::MD_nosanitize);
}

} // namespace gputaint
