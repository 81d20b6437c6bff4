//===- Inlining.cpp - Inlines the device runtime --------------------------===//

#include "passes/link/Inlining.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InferAddressSpaces.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>

using namespace llvm;

namespace gputaint {

namespace {

FunctionPassManager cleanUpPipeline() {
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(InferAddressSpacesPass());
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(SimplifyCFGPass());
  return Passes;
}

class Inliner {
public:
  Inliner(ArrayRef<Function *> Runtime, FunctionAnalysisManager &Analyses)
      : Runtime(from_range, Runtime), Analyses(Analyses) {}

  void inlineInto(Function &F) {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Runtime.contains(Call->getCalledFunction()) &&
          !Call->isNoInline())
        Calls.push_back(Call);
    if (Calls.empty())
      return;
    // The calls are inlined last first, so that each split of a block moves few
    // instructions.
    for (CallInst *Call : reverse(Calls)) {
      Call->setCalledFunction(caseOf(*Call));
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    Analyses.invalidate(F, PreservedAnalyses::none());
    CleanUp.run(F, Analyses);
  }

  void deleteUnused() {
    SmallVector<Function *> Left =
        to_vector(concat<Function *const>(Copies, Runtime));
    auto DeleteIfUnused = [&](Function *F) {
      if (!F->use_empty())
        return false;
      Analyses.clear(*F, F->getName());
      F->eraseFromParent();
      return true;
    };
    // Deleting a function may leave one that it called unused too.
    while (any_of(Left, [](const Function *F) { return F->use_empty(); }))
      erase_if(Left, DeleteIfUnused);
  }

private:
  /// Returns a copy of the callee of \p Call that is simplified for the call's
  /// small constant arguments. Larger constants, such as origins, differ from
  /// call to call, and would need a copy each.
  Function *caseOf(const CallInst &Call) {
    constexpr unsigned SmallBits = 16;
    SmallVector<Value *> Fixed;
    for (Value *Argument : Call.args()) {
      auto *Number = dyn_cast<ConstantInt>(Argument);
      bool IsSmall = Number ? Number->getValue().isIntN(SmallBits)
                            : isa<ConstantPointerNull>(Argument);
      Fixed.push_back(IsSmall ? Argument : nullptr);
    }
    Function *&Copy = Cases[{Call.getCalledFunction(), Fixed}];
    if (Copy)
      return Copy;
    ValueToValueMapTy Map;
    Copy = Copies.emplace_back(CloneFunction(Call.getCalledFunction(), Map));
    for (auto [Parameter, Given] : zip(Copy->args(), Fixed))
      if (Given)
        Parameter.replaceAllUsesWith(Given);
    CleanUp.run(*Copy, Analyses);
    return Copy;
  }

  SetVector<Function *> Runtime;
  SmallVector<Function *> Copies;
  FunctionAnalysisManager &Analyses;
  FunctionPassManager CleanUp = cleanUpPipeline();
  std::map<std::pair<Function *, SmallVector<Value *>>, Function *> Cases;
};

} // namespace

void inlineRuntime(ArrayRef<Function *> Program, ArrayRef<Function *> Runtime,
                   FunctionAnalysisManager &Analyses) {
  Inliner Work(Runtime, Analyses);
  for (Function *F : Program)
    if (!F->hasOptNone())
      Work.inlineInto(*F);
  Work.deleteUnused();
}

} // namespace gputaint
