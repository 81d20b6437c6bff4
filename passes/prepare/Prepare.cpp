//===- Prepare.cpp - Brings device IR into a form that is handled ---------===//

#include "passes/prepare/Prepare.h"

#include "passes/analysis/ControlRegions.h"
#include "passes/analysis/Declarations.h"
#include "passes/analysis/Effects.h"
#include "passes/analysis/Footprint.h"
#include "passes/analysis/PrivateArrays.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gputaint {

namespace {

SmallVector<CallInst *> callsIn(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      Calls.push_back(Call);
  return Calls;
}

/// Replaces all `extern __shared__` arrays by one. They all start at the same
/// address, and so must share one shadow.
void mergeDynamicShared(Module &M, const Target &T) {
  GlobalVariable *Kept = nullptr;
  for (GlobalVariable &G : make_early_inc_range(M.globals())) {
    if (!T.isShared(G))
      continue;
    G.removeDeadConstantUsers();
    if (!isDynamicShared(G))
      continue;
    if (!Kept) {
      Kept = &G;
      G.setAlignment(
          std::max(G.getAlign().valueOrOne(), T.dynamicSharedAlign()));
      continue;
    }
    Kept->setAlignment(
        std::max(Kept->getAlign().valueOrOne(), G.getAlign().valueOrOne()));
    G.replaceAllUsesWith(Kept);
    G.eraseFromParent();
  }
}

/// Inlines the functions that end the thread. An `exit` in a callee would skip
/// its callers' epilogues, and would control all that they do next. Inlined
/// into a kernel, it can become a plain return.
void inlineExitingCallees(Module &M, const Target &T) {
  constexpr unsigned MaxDepth = 16;
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    SmallVector<CallInst *> Sites;
    for (Function &F : M)
      if (!isKernel(F) && any_of(callsIn(F), [&](const CallInst *Call) {
            return effectOf(*Call, T).Kind == Effect::Exit;
          }))
        for (User *U : F.users())
          if (auto *Call = dyn_cast<CallInst>(U);
              Call && Call->getCalledFunction() == &F &&
              isInlineViable(F).isSuccess())
            Sites.push_back(Call);
    if (Sites.empty())
      return;
    for (CallInst *Call : Sites) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
  }
}

/// Ends each block at a call that ends the thread, since in the IR `exit` and a
/// failed assertion seem to return. An `exit` in a kernel becomes a `ret`.
/// Returns whether a block was cut short after a trap, in which case the
/// function's callers may have to be cut too.
bool endBlocksThatEnd(Function &F, const Target &T) {
  bool Changed = false;
  // The calls are visited last first, because all that follows such a call is
  // deleted.
  SmallVector<CallInst *> Calls = callsIn(F);
  for (CallInst *Call : reverse(Calls)) {
    Effect::KindTy Kind = effectOf(*Call, T).Kind;
    if (Kind == Effect::Exit && isKernel(F)) {
      BasicBlock *BB = Call->getParent();
      DebugLoc Location = Call->getDebugLoc();
      changeToUnreachable(Call);
      ReplaceInstWithInst(BB->getTerminator(),
                          ReturnInst::Create(F.getContext()));
      BB->getTerminator()->setDebugLoc(Location);
    } else if (!isa<UnreachableInst>(Call->getNextNode()) &&
               (Kind == Effect::Abort ||
                (Kind == Effect::Call &&
                 alwaysAborts(*Call->getCalledFunction())))) {
      changeToUnreachable(Call->getNextNode());
      Changed = true;
    }
  }
  EliminateUnreachableBlocks(F);
  return Changed;
}

bool isOnlyLoaded(const Value &Pointer) {
  return all_of(Pointer.uses(), [](const Use &U) {
    const User *By = U.getUser();
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(By))
      return isOnlyLoaded(*By);
    return isa<LoadInst>(By) ||
           (isa<MemTransferInst>(By) && U.getOperandNo() == 1);
  });
}

/// Gives \p F an explicit copy of each by-value parameter that it may write.
/// The back end would otherwise make that copy itself, where it can be neither
/// shadowed nor wiped. With \p Always, parameters that are only read are copied
/// too. A tracked callee needs that, because it is passed the address of the
/// caller's original, in order to find its taint.
void copyByValueArguments(Function &F, bool Always) {
  IRBuilder<> B(&F.getEntryBlock().front());
  for (Argument &Arg : F.args()) {
    Type *Ty = Arg.getParamByValType();
    if (!Ty || Arg.hasAttribute("nvvm.grid_constant") ||
        (!Always && isOnlyLoaded(Arg)))
      continue;
    AllocaInst *Copy = B.CreateAlloca(Ty);
    Copy->setAlignment(
        std::max(Copy->getAlign(), Arg.getParamAlign().valueOrOne()));
    Arg.replaceAllUsesWith(Copy);
    B.CreateMemCpy(Copy, Copy->getAlign(), &Arg, Arg.getParamAlign(),
                   F.getDataLayout().getTypeAllocSize(Ty));
    Arg.removeAttr(Attribute::Initializes);
    Arg.removeAttr(Attribute::WriteOnly);
    Arg.removeAttr(Attribute::ReadNone);
  }
}

/// Makes room for prologues and epilogues. The static allocas move to the
/// front, and lifetime markers and tail calls go, so that the whole frame is
/// alive from the prologue to each `ret`.
void normaliseFrame(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Alloca = dyn_cast<AllocaInst>(&I);
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();
    else if (auto *Call = dyn_cast<CallInst>(&I))
      Call->setTailCall(false);
    else if (Alloca && Alloca->isStaticAlloca() && Alloca != &Entry.front())
      Alloca->moveBefore(Entry.begin());
  }
}

/// Gives declassifying functions their own copies of all that they call. What
/// those callees store is clean too, but only when they are called from there.
void copyDeclassifiedCallees(Module &M) {
  DenseMap<Function *, Function *> Copies;
  // Each copy is appended to the module, so this loop also visits the copies.
  for (Function &F : M)
    for (CallInst *Call : F.hasFnAttribute(CleanStoresAttribute)
                              ? callsIn(F)
                              : SmallVector<CallInst *>()) {
      Function *Callee = Call->getCalledFunction();
      if (!Callee || !isTrackable(*Callee) ||
          Callee->hasFnAttribute(CleanStoresAttribute) ||
          (Callee->hasLocalLinkage() &&
           Callee->hasFnAttribute(LinkedAsAttribute)))
        continue;
      Function *&Copy = Copies[Callee];
      if (ValueToValueMapTy Map; !Copy) {
        Copy = CloneFunction(Callee, Map);
        Copy->setLinkage(Function::InternalLinkage);
        Copy->removeFnAttr(LinkedAsAttribute);
        Copy->addFnAttr(CleanStoresAttribute);
      }
      Call->setCalledFunction(Copy);
    }
}

/// Turns each indirect call of \p F into a comparison with each of
/// \p Candidates and a direct call. Those branches also give the call its
/// control taint if the function pointer is secret.
void promoteIndirectCalls(Function &F, ArrayRef<Function *> Candidates) {
  for (CallInst *Call : callsIn(F)) {
    if (auto *Alias = dyn_cast<GlobalAlias>(Call->getCalledOperand());
        Alias && !Alias->isInterposable())
      Call->setCalledOperand(Alias->getAliasee());
    if (!Call->isIndirectCall())
      continue;
    // HIP's virtual tables hold pointers in the global address space, which
    // must be cast before they can be compared with functions.
    Call->setCalledOperand(IRBuilder<>(Call).CreateAddrSpaceCast(
        Call->getCalledOperand(), F.getType()));
    for (Function *Callee : Candidates)
      if (Callee->getFunctionType() == Call->getFunctionType() &&
          isLegalToPromote(*Call, Callee))
        promoteCallWithIfThenElse(*Call, Callee);
  }
}

} // namespace

void noteStartsOfLife(Module &M) {
  for (Function &F : M)
    for (CallInst *Call : callsIn(F)) {
      auto *Array = Call->getIntrinsicID() == Intrinsic::lifetime_start
                        ? dyn_cast<AllocaInst>(Call->getArgOperand(0))
                        : nullptr;
      if (!Array)
        continue;
      if (!Array->hasMetadata(LifeMetadata))
        Array->setMetadata(LifeMetadata,
                           MDNode::getDistinct(M.getContext(), {}));
      IRBuilder<>(Call)
          .CreateIntrinsic(Intrinsic::donothing, {})
          ->setMetadata(LifeMetadata, Array->getMetadata(LifeMetadata));
    }
}

void prepareModule(Module &M, const Target &T, bool Tracking) {
  mergeDynamicShared(M, T);
  T.nameReservedShared(M);
  if (Tracking && unitLink(M))
    linkCallsBetweenFiles(M, T);
  // Without relocatable code, no other file can replace a weak function.
  for (Function &F : M)
    if (Tracking && !unitLink(M) && F.hasWeakAnyLinkage())
      F.setLinkage(Function::WeakODRLinkage);
  for (Function &F : M)
    for (CallInst *Call : callsIn(F))
      if (effectOf(*Call, T).MayExit)
        T.exposeExit(*Call);
  inlineExitingCallees(M, T);
  auto Bodies = make_filter_range(
      M, [](const Function &F) { return !F.isDeclaration(); });
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : Bodies)
      Changed |= endBlocksThatEnd(F, T);
  for (Function &F : Bodies) {
    copyByValueArguments(F, Tracking && !isKernel(F));
    normaliseFrame(F);
  }
  for (Function &Kernel : make_filter_range(Bodies, isKernel))
    classifyExits(Kernel, T);
}

void prepareForTracking(Module &M, const Target &T, ArithmeticWanted Wanted,
                        FunctionAnalysisManager &Analyses) {
  SmallVector<Function *> Candidates;
  for (Function &F : M)
    if (isTrackable(F) && !isKernel(F) &&
        F.hasAddressTaken(nullptr, false, true, true))
      Candidates.push_back(&F);
  for (Function &F : make_filter_range(M, isTrackable)) {
    promoteIndirectCalls(F, Candidates);
    Analyses.invalidate(F, PreservedAnalyses::none());
    // The pass manager would skip the `optnone` functions of -O0, so the pass
    // is called directly.
    SROAPass(SROAOptions::PreserveCFG).run(F, Analyses);
    T.addModels(F, Wanted);
    endBlocksThatEnd(F, T);
    normaliseFrame(F);
    if (!F.hasOptNone()) {
      fuseMultiplyAdds(F);
      mergeStores(F);
      splitComparisons(F);
    }
    exposeDeclaredPointers(F);
    closeControlRegions(F, T);
    if (!F.hasOptNone()) {
      Analyses.invalidate(F, PreservedAnalyses::none());
      markUnchosenPhis(F, T, Analyses.getResult<AAManager>(F));
    }
  }
  copyDeclassifiedCallees(M);
}

} // namespace gputaint
