//===- Pointees.cpp - Traces pointers to what they point into -------------===//

#include "passes/filter/Pointees.h"

#include "passes/analysis/Effects.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gputaint {

bool canHoldSecret(const GlobalVariable &G) {
  return !G.isConstant() || G.isExternallyInitialized() || G.isDeclaration();
}

Pointee Pointees::ofObject(const Value *Object) const {
  auto *Mutable = const_cast<Value *>(Object);
  if (const auto *Alloca = dyn_cast<AllocaInst>(Object))
    return Alloca->isStaticAlloca() ? Pointee{Pointee::Local, Mutable}
                                    : Pointee();
  if (const auto *G = dyn_cast<GlobalVariable>(Object)) {
    if (T.isShared(*G))
      return {Pointee::Shared, Mutable};
    return {canHoldSecret(*G) ? Pointee::Global : Pointee::Clean, Mutable};
  }
  // Preparation has given a kernel its own copy of any parameter it may write.
  if (const auto *Arg = dyn_cast<Argument>(Object);
      Arg && isKernel(*Arg->getParent()))
    return {Arg->hasByValAttr() || Arg->hasByRefAttr() ? Pointee::Clean
                                                       : Pointee::Global,
            Mutable};
  return T.isLaunchData(*Object) ? Pointee{Pointee::Clean, Mutable} : Pointee();
}

Pointee Pointees::of(const Value *Pointer, const Function &User) {
  if (Type *Ty = Pointer->getType();
      !Ty->isPointerTy() || !T.isAddressable(Ty->getPointerAddressSpace()))
    return {};
  const Value *Base = getUnderlyingObject(Pointer, 0);
  auto [Entry, IsNew] = Traced.try_emplace(Base);
  Pointee &Result = Entry->second;
  if (IsNew) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Base, Objects, nullptr, 0);
    erase_if(Objects, [](const Value *V) { return isa<UndefValue>(V); });
    if (!Objects.empty())
      Result = ofObject(Objects.front());
    if (Objects.size() > 1 &&
        (Result.isArray() || any_of(Objects, [&](const Value *V) {
           return ofObject(V).Kind != Result.Kind;
         })))
      Result = {};
  }
  return Result.Kind == Pointee::Shared && !isKernel(User) ? Pointee() : Result;
}

bool Pointees::isTracedAccess(const Use &U, const Value &Array) {
  const auto *I = dyn_cast<Instruction>(U.getUser());
  if (!I)
    return false;
  if (isa<ICmpInst>(I) || I->getFunction()->hasFnAttribute(NativeAttribute))
    return true;
  Effect E = effectOf(*I, T);
  bool IsAddress = U.getOperandNo() == E.Pointer ||
                   (E.Kind == Effect::Copy && U.getOperandNo() == 1);
  return E.accessesMemory() && IsAddress &&
         of(U, *I->getFunction()).Object == &Array;
}

bool Pointees::escapes(const Value &Array) {
  if (auto Cached = Escapes.find(&Array); Cached != Escapes.end())
    return Cached->second;
  SmallPtrSet<const Value *, 16> Seen;
  for (SmallVector Work{&Array}; !Work.empty();)
    for (const Use &U : Work.pop_back_val()->uses()) {
      if (!isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(
              U.getUser())) {
        if (!isTracedAccess(U, Array))
          return Escapes[&Array] = true;
      } else if (Seen.insert(U.getUser()).second) {
        Work.push_back(U.getUser());
      }
    }
  return Escapes[&Array] = false;
}

} // namespace gputaint
