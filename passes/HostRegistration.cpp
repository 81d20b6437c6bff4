//===- HostRegistration.cpp - Tells the runtime what was built ------------===//
//
// Host code calls abi::RegisterSymbol at start-up, with the mode and the ABI
// version that it was built with. The first call has no handle, and comes
// before the program's own constructors. Another follows the registration of
// each fat binary, and passes its handle. The symbol is weak, so the program
// still starts without the runtime.
//
//===----------------------------------------------------------------------===//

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

/// The priority of the first call's constructor. It runs before the program's
/// own constructors, so that the runtime knows the mode if they allocate.
constexpr int ConstructorPriority = 101;

/// Emits code that warns that the runtime is not loaded, since such a run would
/// otherwise look clean. All files of the program share one flag. Once that is
/// set, the `write` has a length of 0, so the warning appears only once.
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

/// Emits, in front of \p Before, a call to abi::RegisterSymbol that is made
/// only if a runtime defines it. \p Handle is the fat binary's handle, or null.
/// With \p HasKernels, tracked code warns if there is no runtime.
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
    // A relocatable file never sees the handle of its fat binary, which the
    // link creates. So a second constructor passes abi::RelocatableHandle
    // instead. At the default priority, it runs after clang's code has
    // registered that binary.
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
