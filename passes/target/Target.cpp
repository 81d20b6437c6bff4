//===- Target.cpp - Picks the target of a module --------------------------===//

#include "common/abi/Module.h"
#include "passes/target/amdgpu/AMDGPU.h"
#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

Expected<std::unique_ptr<Target>> Target::create(const Module &M) {
  const Triple &Machine = M.getTargetTriple();
  if (Machine.getArch() == Triple::nvptx64)
    return createNVPTXTarget(M);
  if (Machine.isAMDGCN() && Machine.getOS() == Triple::AMDHSA)
    return createAMDGPUTarget(M);
  if (Machine.isGPU() || Machine.isSPIROrSPIRV())
    return createStringError("device code for " + Machine.str() +
                             " is not supported");
  return nullptr;
}

bool isKernel(const Function &F) {
  return F.hasKernelCallingConv() && !F.isDeclaration();
}

Trait traitsOf(const Instruction &I, const Target &T) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return Trait::None;
  const Function *Callee = Call->getCalledFunction();
  if (Callee && (!Callee->isDeclaration() ||
                 Callee->getName().starts_with(abi::DevicePrefix)))
    return Trait::None;
  if (Call->isInlineAsm() || (Callee && Callee->isIntrinsic()))
    return T.traitsOf(*Call);
  if (!Callee)
    return Trait::AnyWait;
  // A function that the target knows, such as malloc, waits for no other
  // thread. One that it does not know may do anything.
  return T.effectOf(*Call).Kind == Effect::Unknown
             ? Trait::OfUnknown | Trait::ReachesUnnamedShared
             : Trait::None;
}

StringRef spelling(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm ? Asm->getAsmString() : Call.getCalledOperand()->getName();
}

CallInst *emitFixedAsm(IRBuilderBase &B, StringRef Text, StringRef Constraints,
                       ArrayRef<Type *> Outputs, ArrayRef<Value *> Inputs) {
  Type *Result = Outputs.empty() ? B.getVoidTy() : Outputs.front();
  if (Outputs.size() > 1)
    Result = StructType::get(B.getContext(), Outputs);
  auto *Ty = FunctionType::get(
      Result, map_to_vector(Inputs, [](Value *V) { return V->getType(); }),
      false);
  CallInst *Call =
      B.CreateCall(InlineAsm::get(Ty, Text, Constraints, true), Inputs);
  Call->setConvergent();
  Call->setCannotMerge();
  return Call;
}

} // namespace gputaint
