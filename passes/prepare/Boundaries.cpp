//===- Boundaries.cpp - Calls that tracking cannot look into --------------===//
//
// Tracking stops at two kinds of callee: the sealed functions of the vendor's
// library, and the functions of other files. This file keeps calls to the first
// recognisable, and gives each of the second a stand-in.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "passes/analysis/Divisions.h"
#include "passes/analysis/Effects.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

bool isOnlyUsedBySealed(const Function &F) {
  return F.hasLocalLinkage() && !F.use_empty() &&
         all_of(F.users(), [](const User *U) {
           const auto *I = dyn_cast<Instruction>(U);
           return I && I->getFunction()->hasFnAttribute(SealedAttribute);
         });
}

/// Creates the stand-in for \p Callee, which another file defines. It only
/// calls \p Callee, and is built for the same architecture as \p Model.
Function *createImport(Function &Callee, const Function &Model) {
  Function *Import =
      Function::Create(Callee.getFunctionType(), Function::InternalLinkage,
                       Callee.getName() + ".import", Callee.getParent());
  Import->setAttributes(
      Callee.getAttributes().removeFnAttributes(Callee.getContext()));
  for (StringRef Key : {"target-cpu", "target-features"})
    if (Model.hasFnAttribute(Key))
      Import->addFnAttr(Model.getFnAttribute(Key));
  Import->addFnAttr(LinkedAsAttribute, Callee.getName());
  Import->addFnAttr(Attribute::NoInline);
  Import->setDoesNotThrow();
  emitForwarding(*Import, Callee);
  return Import;
}

} // namespace

void emitForwarding(Function &From, Function &To) {
  IRBuilder<> B(BasicBlock::Create(To.getContext(), "", &From));
  CallInst *Call =
      B.CreateCall(&To, to_vector_of<Value *>(make_pointer_range(From.args())));
  Call->setAttributes(To.getAttributes().removeFnAttributes(To.getContext()));
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
}

bool sealLibrary(Module &M, const Target &T, bool ForEmulator, bool OnlyHeap) {
  auto IsHeapCall = [&](const User *Call) {
    return isa<CallBase>(Call) &&
           is_contained({Effect::Allocate, Effect::Release},
                        T.effectOf(*cast<CallBase>(Call)).Kind);
  };
  SmallVector<GlobalValue *> Sealed;
  for (Function &F : M) {
    if (F.isDeclaration() || !T.seals(F.getName()) ||
        (OnlyHeap && none_of(F.users(), IsHeapCall)))
      continue;
    keepOutOfLine(F);
    F.addFnAttr(SealedAttribute);
    Sealed.push_back(&F);
  }
  for (bool Changed = !Sealed.empty(); std::exchange(Changed, false);)
    for (Function &F : M)
      if (!F.hasFnAttribute(SealedAttribute) && isOnlyUsedBySealed(F)) {
        F.addFnAttr(SealedAttribute);
        Changed = true;
      }
  // Listing a function in llvm.compiler.used keeps the optimiser from removing
  // or changing its parameters, which the target finds by their positions.
  if (!ForEmulator)
    appendToCompilerUsed(M, Sealed);
  else
    for (GlobalValue *F : Sealed) {
      cast<Function>(F)->deleteBody();
      cast<Function>(F)->setComdat(nullptr);
    }
  return !Sealed.empty();
}

void markRemainderFunctions(Module &M) {
  for (Function &F : M)
    if (takesRemainder(F.getName())) {
      keepOutOfLine(F);
      F.addFnAttr(DividesAttribute);
    }
}

void linkCallsBetweenFiles(Module &M, const Target &T) {
  DenseMap<Function *, Function *> Imports;
  for (Function *F :
       to_vector(make_pointer_range(make_filter_range(M, isTrackable)))) {
    if (F->hasExternalLinkage() && !isKernel(*F))
      F->addFnAttr(LinkedAsAttribute, F->getName());
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallInst>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic() ||
          Callee->isVarArg() || T.effectOf(*Call).Kind != Effect::Unknown)
        continue;
      Function *&Import = Imports[Callee];
      Call->setCalledFunction(Import ? Import
                                     : Import = createImport(*Callee, *F));
    }
  }
}

} // namespace gputaint
