//===- Additions.cpp - What several steps add to a function ---------------===//

#include "passes/prepare/Additions.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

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
