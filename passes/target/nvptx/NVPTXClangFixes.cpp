//===- NVPTXClangFixes.cpp - Where clang falls short of nvcc --------------===//
//
// Repairs two things that clang 22 emits for programs that nvcc builds without
// complaint. Neither has to do with taint, so both run in every mode.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Clang declares another file's kernel as a plain function, which nvlink
/// refuses to match with the definition. This gives each such declaration a
/// kernel's calling convention. It can go when clang does so itself.
bool declareKernels(Module &M) {
  GlobalVariable *Launched = M.getNamedGlobal("__clang_gpu_used_external");
  if (Launched)
    for (Value *Each : Launched->getInitializer()->operand_values())
      if (auto *Kernel = dyn_cast<Function>(Each))
        Kernel->setCallingConv(CallingConv::PTX_Kernel);
  return Launched != nullptr;
}

/// Defines the functions that clang calls in device code but never defines: the
/// traps for pure and deleted virtual functions, and `nan` and `nanf`. A header
/// cannot define them, since many programs have their own definitions. Each
/// name can go when clang's headers supply it.
bool defineMissing(Module &M) {
  bool Changed = false;
  for (StringRef Name : {"__cxa_pure_virtual", "__cxa_deleted_virtual",
                         "_ZL3nanPKc", "_ZL4nanfPKc"}) {
    Function *F = M.getFunction(Name);
    if (!F || !F->isDeclaration())
      continue;
    Changed = true;
    F->setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
    if (F->getReturnType()->isFloatingPointTy()) {
      B.CreateRet(ConstantFP::getQNaN(F->getReturnType()));
    } else {
      B.CreateIntrinsic(Intrinsic::trap, {});
      B.CreateUnreachable();
    }
  }
  return Changed;
}

} // namespace

bool fixClangOutputForNVPTX(Module &M) {
  bool Changed = declareKernels(M);
  return defineMissing(M) || Changed;
}

} // namespace gputaint
