//===- Scopes.cpp - Follows the pointers that are declared ----------------===//

#include "passes/map/Scopes.h"

#include "common/abi/Annotations.h"
#include "passes/support/DeviceCalls.h"
#include "passes/analysis/Effects.h"

using namespace llvm;

namespace gputaint {
namespace {

constexpr StringLiteral HandOverReason =
    "a pointer that is declared secret or a sink may pass to another thread";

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
  for (Instruction *I : Program) {
    for (Declared As : {Declared::Secret, Declared::Sink})
      visit(As, *I);
    if (Context.Kept.declared().mayHaveAny())
      reportHandOvers(*I);
  }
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
    if (Context.Map.HasLabels && As == Declared::Secret &&
        declaredAs(I) == As) {
      Value *Outer = scopeOf(As, I.getOperand(0));
      B.SetInsertPoint(&I);
      call(B, calls::LabelScope, scopeOf(As, &I), Outer,
           call(B, calls::DeclaredLabel, Context.Tables.declaration(I)));
    }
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

void Scopes::reportHandOvers(Instruction &I) {
  if (!isa<CallBase>(I) && !I.mayWriteToMemory())
    return;
  Effect E = effectOf(I, Context.T);
  if (E.Kind == Effect::Shuffle)
    for (unsigned Operand : E.Moved)
      reportShuffle(I, I.getOperand(Operand));
  if (!E.writes() || E.Kind == Effect::Fill)
    return;
  Value *To = E.Buffer ? nullptr : I.getOperand(E.Pointer);
  const Function &F = *I.getFunction();
  auto IsLocal = [&](Value *Pointer) {
    return Context.Kept.pointees().of(Pointer, F).Kind == Pointee::Local;
  };
  if (To && IsLocal(To))
    return;
  if (E.Kind != Effect::Copy) {
    auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
    return reportHandOver(
        I, Exchange ? Exchange->getNewValOperand() : I.getOperand(E.Data), To);
  }
  Value *From = I.getOperand(1);
  bool MayBeLocal =
      IsLocal(From) || Context.Kept.pointees().of(From, F).Kind == Pointee::Any;
  if (!MayBeLocal || !mayHaveLeft())
    return;
  IRBuilder<> B(&I);
  call(B, calls::HandOverCopy, Memory.areas(), To, From,
       cast<MemIntrinsic>(I).getLength(),
       Context.Tables.untracked(I, HandOverReason));
}

bool Scopes::mayHaveLeft() const {
  const DeclaredPointers &Named = Context.Kept.declared();
  return Memory.areas() &&
         (Named.canLeave(Declared::Secret) || Named.canLeave(Declared::Sink));
}

/// Code that is not optimised splits a pointer in memory, and shuffles the
/// halves in another function. There only its value gives a half away.
void Scopes::reportShuffle(Instruction &I, Value *Given) {
  auto *Parameter = dyn_cast<Argument>(Given);
  bool IsOpaque = Parameter
                      ? !isKernel(*Parameter->getParent())
                      : isa<LoadInst>(Given) && I.getFunction()->hasOptNone();
  if (!IsOpaque || !Given->getType()->isIntegerTy(32) || !mayHaveLeft())
    return reportHandOver(I, Given, nullptr);
  IRBuilder<> B(&I);
  call(B, calls::HandOverHalf, Memory.areas(), Given,
       Context.Tables.untracked(I, HandOverReason));
}

/// \p I stores \p Given at \p To, or if that is null gives it to other lanes.
void Scopes::reportHandOver(Instruction &I, Value *Given, Value *To) {
  IRBuilder<> B(&I);
  Type *Ty = Given->getType();
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty);
      Vector && (Ty->isPtrOrPtrVectorTy() || Ty->isIntOrIntVectorTy(64))) {
    for (unsigned Index : seq(Vector->getNumElements()))
      reportHandOver(I, B.CreateExtractElement(Given, Index), To);
    return;
  }
  if (Ty->isAggregateType()) {
    for (unsigned Index :
         seq<unsigned>(Ty->isStructTy() ? Ty->getStructNumElements()
                                        : Ty->getArrayNumElements()))
      reportHandOver(I, B.CreateExtractValue(Given, Index), To);
    return;
  }
  if (Value *Whole = DeclaredPointers::wholeOfUpperHalf(*Given))
    Given = Whole;
  else if (!DeclaredPointers::mayBeAddress(*Given))
    return;
  for (Declared As : {Declared::Secret, Declared::Sink})
    if (Value *Scope = scopeOf(As, Given); Scope != none(I))
      call(B, calls::HandOver, Scope, To,
           Context.Tables.untracked(I, HandOverReason));
}

Value *Scopes::scopeOf(Declared As, Value *V) {
  if (Value *Found = Known[int(As)].lookup(V))
    return Found;
  const DeclaredPointers &Named = Context.Kept.declared();
  // The analysis does not look for the integers that become pointers, and has
  // not seen the members that reportHandOver() extracts.
  bool MayBeUnseen = !V->getType()->isPointerTy() ||
                     isa<ExtractValueInst, ExtractElementInst>(V);
  if (isa<Constant>(V) ||
      (!Named.mayBe(As, V) && !(MayBeUnseen && Named.canLeave(As))))
    return none(*V);

  auto *I = dyn_cast<Instruction>(V);
  Value *Scope = none(*V);
  if (DeclaredPointers::enters(*V) && Named.canLeave(As)) {
    IRBuilder<> B(V->getContext());
    if (I)
      placeAfter(B, *I);
    else
      Memory.placeAtEndOfPrologue(B);
    if (Value *Address = Memory.areas() ? address(B, V) : nullptr)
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
