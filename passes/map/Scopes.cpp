//===- Scopes.cpp - Follows the pointers that are declared ----------------===//

#include "passes/map/Scopes.h"

#include "common/abi/Annotations.h"
#include "passes/DeviceCalls.h"
#include "passes/analysis/Effects.h"

using namespace llvm;

namespace gputaint {
namespace {

Constant *none(const Value &Like) {
  return ConstantPointerNull::get(PointerType::getUnqual(Like.getContext()));
}

void placeAfter(IRBuilderBase &B, Instruction &I) {
  B.SetInsertPoint(isa<PHINode>(I) ? I.getParent()->getFirstInsertionPt()
                                   : std::next(I.getIterator()));
  B.SetCurrentDebugLocation(I.getDebugLoc());
}

} // namespace

Scopes::Scopes(ArrayRef<Instruction *> Program, Places &Memory,
               MapContext &Context)
    : Memory(Memory), Context(Context) {
  for (Instruction *I : Program)
    if (std::optional<Declared> As = declaredAs(*I)) {
      Known[int(*As)][I] = Memory.addScope(*As);
      Context.Tables.HasSecrets |= *As == Declared::Secret;
    }
  for (Instruction *I : Program)
    for (Declared As : {Declared::Secret, Declared::Sink})
      visit(As, *I);
}

/// Null for what is not a generic address, and cannot be made one.
Value *Scopes::address(IRBuilderBase &B, Value *V) const {
  if (!V->getType()->isPointerTy())
    return V;
  return Context.T.isAddressable(V->getType()->getPointerAddressSpace())
             ? B.CreatePtrToInt(B.CreateAddrSpaceCast(V, B.getPtrTy()),
                                B.getInt64Ty())
             : nullptr;
}

void Scopes::visit(Declared As, Instruction &I) {
  const DeclaredPointers &Named = Context.Kept.declared();
  IRBuilder<> B(I.getContext());
  if (std::optional<Marker> Found = markerOf(I)) {
    bool Ends = Found->Kind == EndOfScope &&
                (Found->Name == annotation::Sink) == (As == Declared::Sink);
    if (Named.canLeave(As) && (Ends || declaredAs(I) == As)) {
      Value *Operand = scopeOf(As, I.getOperand(0));
      B.SetInsertPoint(&I);
      call(B, calls::StartScope, Ends ? Operand : scopeOf(As, &I),
           Ends ? none(I) : Operand);
    }
    return;
  }
  for (Use &U : I.operands())
    if (Named.mayBe(As, U) && DeclaredPointers::leaves(U) &&
        !DeclaredPointers::enters(*U)) {
      Value *Scope = scopeOf(As, U);
      B.SetInsertPoint(&I);
      if (Value *Address = address(B, U))
        call(B, calls::LeaveScope, Scope, Address);
    }
  if (!I.mayReadOrWriteMemory())
    return;
  Effect E = effectOf(I, Context.T);
  bool IsSource = As == Declared::Secret;
  if (IsSource ? !E.reads() : !E.writes())
    return;
  Value *Pointer =
      I.getOperand(IsSource && E.Kind == Effect::Copy ? 1 : E.Pointer);
  if (Value *Scope = Named.mayBe(As, Pointer) ? scopeOf(As, Pointer) : nullptr;
      Scope && Scope != none(I))
    OfAccess[int(As)][&I] = Scope;
}

Value *Scopes::scopeOf(Declared As, Value *V) {
  if (Value *Found = Known[int(As)].lookup(V))
    return Found;
  const DeclaredPointers &Named = Context.Kept.declared();
  // The analysis does not look for the integers that become pointers.
  if (isa<Constant>(V) ||
      (!Named.mayBe(As, V) &&
       (V->getType()->isPointerTy() || !Named.canLeave(As))))
    return none(*V);

  auto *I = dyn_cast<Instruction>(V);
  Value *Scope = none(*V);
  if (DeclaredPointers::enters(*V) && Named.canLeave(As)) {
    IRBuilder<> B(V->getContext());
    if (I)
      placeAfter(B, *I);
    else
      Memory.placeAtEndOfPrologue(B);
    if (Value *Address = address(B, V))
      Scope = call(B, calls::FindScope, Memory.areas(), Address,
                   As == Declared::Sink);
  } else if (I) {
    Scope = derive(As, *I);
  }
  return Known[int(As)][V] = Scope;
}

Value *Scopes::derive(Declared As, Instruction &I) {
  IRBuilder<> B(&I);
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    PHINode *Merged =
        B.CreatePHI(B.getPtrTy(), Phi->getNumIncomingValues(), "scope");
    Known[int(As)][&I] = Merged;
    for (Use &Incoming : Phi->incoming_values())
      Merged->addIncoming(scopeOf(As, Incoming),
                          Phi->getIncomingBlock(Incoming));
    return Merged;
  }
  SmallVector<Value *> Operands;
  for (Use &U : I.operands())
    if (DeclaredPointers::passesOn(U))
      Operands.push_back(scopeOf(As, U));
  B.SetInsertPoint(&I);
  if (isa<SelectInst>(I) && !I.getOperand(0)->getType()->isVectorTy())
    return B.CreateSelect(B.CreateFreeze(I.getOperand(0)), Operands[0],
                          Operands[1]);
  Value *First = none(I);
  for (Value *Scope : Operands)
    if (Scope != none(I))
      First = First == none(I)
                  ? Scope
                  : B.CreateSelect(B.CreateIsNull(First), Scope, First);
  return First;
}

} // namespace gputaint
