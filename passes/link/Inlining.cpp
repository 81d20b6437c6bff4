//===- Inlining.cpp - Inlines the device runtime --------------------------===//

#include "passes/link/Inlining.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InferAddressSpaces.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>

using namespace llvm;

namespace gputaint {
namespace {

constexpr StringLiteral OutlinableAttribute = "gputaint-outlinable";

/// Functions share the module's allowance equally, within these bounds.
constexpr size_t ModuleAllowance = 256, LeastAllowance = 4, MostAllowance = 64;

FunctionPassManager cleanUpPipeline() {
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(InferAddressSpacesPass());
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(
      createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()), true));
  return Passes;
}

class Inliner {
public:
  Inliner(const SmallPtrSetImpl<Function *> &Runtime,
          FunctionAnalysisManager &Analyses)
      : Runtime(Runtime), Analyses(Analyses) {}

  SmallVector<CallInst *> callsIn(Function &F) const {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Runtime.contains(Call->getCalledFunction()) &&
          !Call->isNoInline())
        Calls.push_back(Call);
    return Calls;
  }

  SmallVector<CallInst *> accessesIn(Function &F) const {
    return to_vector(make_filter_range(callsIn(F), [](const CallInst *Call) {
      return Call->hasFnAttr(OutlinableAttribute);
    }));
  }

  void outlineBeyond(Function &F, size_t Allowance) {
    SmallVector<CallInst *> Accesses = accessesIn(F);
    if (Accesses.size() <= Allowance)
      return;
    LoopInfo Loops{DominatorTree(F)};
    std::multimap<unsigned, CallInst *, std::greater<>> ByDepth;
    for (CallInst *Call : Accesses)
      ByDepth.emplace(Loops.getLoopDepth(Call->getParent()), Call);
    for (auto [Depth, Call] : drop_begin(ByDepth, Allowance))
      outline(*Call);
  }

  void inlineAll(Function &F) {
    SmallVector<CallInst *> Calls = callsIn(F);
    if (Calls.empty())
      return;
    // From the end, so that each split moves few instructions.
    for (CallInst *Call : reverse(Calls)) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    Analyses.invalidate(F, PreservedAnalyses::none());
    CleanUp.run(F, Analyses);
  }

private:
  /// A copy of \p F, without the parameters that \p Fixed has values for.
  static Function *without(Function &F, ArrayRef<Value *> Fixed) {
    ValueToValueMapTy Map;
    for (auto [Parameter, Given] : zip(F.args(), Fixed))
      if (Given)
        Map[&Parameter] = Given;
    return CloneFunction(&F, Map);
  }

  struct Copy {
    Function *F = nullptr;
    /// The original's parameters that it has.
    SmallVector<unsigned> Kept;
  };

  Copy specialise(Function &Original, SmallVector<Value *> Fixed) {
    Function *Draft = without(Original, Fixed);
    CleanUp.run(*Draft, Analyses);
    Copy Result;
    const Argument *Next = Draft->arg_begin();
    SmallVector<Value *> Unused;
    for (auto [Index, Given] : enumerate(Fixed))
      if (const Argument *Parameter = Given ? nullptr : Next++) {
        Unused.push_back(Parameter->use_empty()
                             ? PoisonValue::get(Parameter->getType())
                             : nullptr);
        if (!Unused.back())
          Result.Kept.push_back(Index);
      }
    Result.F = without(*Draft, Unused);
    Result.F->removeFnAttr(Attribute::AlwaysInline);
    Result.F->addFnAttr(Attribute::NoInline);
    Analyses.clear(*Draft, Draft->getName());
    Draft->eraseFromParent();
    return Result;
  }

  void outline(CallInst &Call) {
    SmallVector<Value *> Fixed;
    for (Value *Argument : Call.args())
      Fixed.push_back(isa<ConstantData>(Argument) ? Argument : nullptr);
    Copy &Special = Copies[{Call.getCalledFunction(), Fixed}];
    if (!Special.F)
      Special = specialise(*Call.getCalledFunction(), Fixed);
    SmallVector<Value *> Arguments;
    for (unsigned Index : Special.Kept)
      Arguments.push_back(Call.getArgOperand(Index));
    Call.replaceAllUsesWith(
        IRBuilder<>(&Call).CreateCall(Special.F, Arguments));
    Call.eraseFromParent();
  }

  const SmallPtrSetImpl<Function *> &Runtime;
  FunctionAnalysisManager &Analyses;
  FunctionPassManager CleanUp = cleanUpPipeline();
  std::map<std::pair<Function *, SmallVector<Value *>>, Copy> Copies;
};

} // namespace

void allowOutlining(CallBase &Access) {
  Access.addFnAttr(Attribute::get(Access.getContext(), OutlinableAttribute));
}

void inlineRuntime(ArrayRef<Function *> Program,
                   const SmallPtrSetImpl<Function *> &Runtime,
                   Inlining Accesses, FunctionAnalysisManager &Analyses) {
  Inliner Work(Runtime, Analyses);
  size_t Sharers = count_if(
      Program, [&](Function *F) { return !Work.accessesIn(*F).empty(); });
  size_t Share = std::clamp(ModuleAllowance / std::max<size_t>(Sharers, 1),
                            LeastAllowance, MostAllowance);
  for (Function *F : Program)
    if (!F->hasOptNone()) {
      if (Accesses != Inlining::All)
        Work.outlineBeyond(*F, Accesses == Inlining::Auto ? Share : 0);
      Work.inlineAll(*F);
    }
}

} // namespace gputaint
