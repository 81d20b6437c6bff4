//===- HostRegistration.cpp - Tells the runtime what was built ------------===//

#include "passes/HostRegistration.h"
#include "common/abi/RelocatableHandle.h"
#include "passes/analysis/Effects.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Ahead of the program's own constructors, which may allocate.
constexpr int ConstructorPriority = 101;

/// Without the warning, a run with no runtime would look clean.
void emitWarningOnce(IRBuilder<> &B, Module &M) {
  bool IsHip = any_of(M.global_values(), [](const GlobalValue &G) {
    return G.getName().starts_with("__hip");
  });
  std::string Text = std::string("gputaint: warning: this program was built "
                                 "for tracking, but libgputaint_") +
                     (IsHip ? "hip" : "cuda") +
                     ".so is not loaded; nothing is tracked. Link with the "
                     "flags that `gputaint flags --link` prints\n";
  auto *Warned = new GlobalVariable(M, B.getInt8Ty(), false,
                                    GlobalValue::LinkOnceODRLinkage,
                                    B.getInt8(0), "__gputaint_warned");
  Value *Length =
      B.CreateSelect(B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), Warned)),
                     B.getInt64(Text.size()), B.getInt64(0));
  B.CreateStore(B.getInt8(1), Warned);
  B.CreateCall(M.getOrInsertFunction("write", B.getInt64Ty(), B.getInt32Ty(),
                                     B.getPtrTy(), B.getInt64Ty()),
               {B.getInt32(2), B.CreateGlobalString(Text), Length});
}

SmallVector<CallInst *> callsTo(Module &M, StringRef Name) {
  SmallVector<CallInst *> Calls;
  if (Function *F = M.getFunction(Name))
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallInst>(U))
        Calls.push_back(Call);
  return Calls;
}

void emitRegistration(Instruction &Before, Value *Handle, abi::Mode Mode,
                      abi::Layout Map, bool HasKernels) {
  Module &M = *Before.getModule();
  IRBuilder<> B(&Before);
  auto *Register = cast<Function>(
      M.getOrInsertFunction(abi::RegisterSymbol, B.getVoidTy(), B.getPtrTy(),
                            B.getInt32Ty(), B.getInt32Ty())
          .getCallee());
  Register->setLinkage(Function::ExternalWeakLinkage);
  Instruction *Present = nullptr, *Absent = nullptr;
  SplitBlockAndInsertIfThenElse(B.CreateIsNotNull(Register), &Before, &Present,
                                &Absent);
  B.SetInsertPoint(Present);
  B.CreateCall(
      Register,
      {Handle ? Handle : ConstantPointerNull::get(B.getPtrTy()),
       B.getInt32(uint32_t(Mode)),
       B.getInt32(abi::tracks(Mode) ? abi::versionFor(Map) : abi::Version)});
  B.SetInsertPoint(Absent);
  if (HasKernels && abi::tracks(Mode))
    emitWarningOnce(B, M);
}

} // namespace

void registerWithRuntime(Module &M, abi::Mode Mode, abi::Layout Map) {
  Function *Constructor = createSanitizerCtor(M, "gputaint.module_ctor");
  bool Relocatable = isRelocatable(M);
  emitRegistration(Constructor->getEntryBlock().back(), nullptr, Mode, Map,
                   Relocatable);
  appendToGlobalCtors(M, Constructor, ConstructorPriority);

  if (Relocatable) {
    // At the default priority, this follows clang's own registration.
    constexpr int DefaultPriority = 65535;
    Function *Later = createSanitizerCtor(M, "gputaint.relocatable_ctor");
    IRBuilder<> B(M.getContext());
    emitRegistration(Later->getEntryBlock().back(),
                     ConstantExpr::getIntToPtr(
                         B.getInt64(abi::RelocatableHandle), B.getPtrTy()),
                     Mode, Map, false);
    appendToGlobalCtors(M, Later, DefaultPriority);
    return;
  }
  for (CallInst *Call : callsTo(M, "__cudaRegisterFatBinaryEnd"))
    emitRegistration(*Call, Call->getArgOperand(0), Mode, Map, true);
  for (CallInst *Call : callsTo(M, "__hipRegisterFatBinary"))
    emitRegistration(*Call->getNextNode(), Call, Mode, Map, true);
}

} // namespace gputaint
