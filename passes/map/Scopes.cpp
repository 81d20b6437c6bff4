//===- Scopes.cpp - Follows the pointers that are declared ----------------===//

#include "passes/map/Scopes.h"

#include "common/abi/Annotations.h"
#include "passes/analysis/Effects.h"
#include "passes/support/DeviceCalls.h"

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

Scopes::Scopes(ArrayRef<Instruction *> Program, Places &ShadowPlaces,
               MapContext &Context)
    : ShadowPlaces(ShadowPlaces), Context(Context) {
  for (Instruction *I : Program)
    if (std::optional<Declared> As = declaredAs(*I)) {
      OfValue[int(*As)][I] = ShadowPlaces.addScope(*As);
      Context.Tables.HasSecrets |= *As == Declared::Secret;
    }
  for (Instruction *I : Program) {
    for (Declared As : {Declared::Secret, Declared::Sink})
      visit(As, *I);
    if (Context.ValueFilter.declared().mayHaveAny())
      reportHandOvers(*I);
  }
}

/// Emits \p V as a generic address in an integer. Returns null if it is a
/// pointer into a space that has no generic addresses.
Value *Scopes::address(IRBuilderBase &B, Value *V) const {
  if (!V->getType()->isPointerTy())
    return V;
  return Context.T.isAddressable(V->getType()->getPointerAddressSpace())
             ? B.CreatePtrToInt(B.CreateAddrSpaceCast(V, B.getPtrTy()),
                                B.getInt64Ty())
             : nullptr;
}

void Scopes::visit(Declared As, Instruction &I) {
  const DeclaredPointers &Declarations = Context.ValueFilter.declared();
  IRBuilder<> B(I.getContext());
  if (std::optional<AnnotationMarker> Found = markerOf(I)) {
    bool Ends = Found->Kind == EndOfScope &&
                (Found->Name == annotation::Sink) == (As == Declared::Sink);
    if (Context.Map.HasLabels && As == Declared::Secret &&
        declaredAs(I) == As) {
      Value *Outer = scopeOf(As, I.getOperand(0));
      B.SetInsertPoint(&I);
      call(B, calls::LabelScope, scopeOf(As, &I), Outer,
           call(B, calls::DeclaredLabel, Context.Tables.declaration(I)));
    }
    if (Declarations.canLeave(As) && (Ends || declaredAs(I) == As)) {
      Value *Operand = scopeOf(As, I.getOperand(0));
      B.SetInsertPoint(&I);
      call(B, calls::StartScope, Ends ? Operand : scopeOf(As, &I),
           Ends ? none(I) : Operand);
    }
    return;
  }
  for (Use &U : I.operands())
    if (Declarations.mayBe(As, U) && DeclaredPointers::leavesRegisters(U) &&
        !DeclaredPointers::entersRegisters(*U)) {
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
  if (Value *Scope =
          Declarations.mayBe(As, Pointer) ? scopeOf(As, Pointer) : nullptr;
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
    return Context.ValueFilter.pointees().of(Pointer, F).Kind == Pointee::Local;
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
      IsLocal(From) ||
      Context.ValueFilter.pointees().of(From, F).Kind == Pointee::Any;
  if (!MayBeLocal || !mayHaveLeft())
    return;
  IRBuilder<> B(&I);
  call(B, calls::HandOverCopy, ShadowPlaces.areas(), To, From,
       cast<MemIntrinsic>(I).getLength(),
       Context.Tables.untracked(I, HandOverReason));
}

bool Scopes::mayHaveLeft() const {
  const DeclaredPointers &Declarations = Context.ValueFilter.declared();
  return ShadowPlaces.areas() && (Declarations.canLeave(Declared::Secret) ||
                                  Declarations.canLeave(Declared::Sink));
}

/// Reports the shuffle \p I if \p Given may be part of a declared pointer. Code
/// that is not optimised splits a pointer in memory, and shuffles the halves in
/// another function. A half can then be recognised only by its value, at run
/// time.
void Scopes::reportShuffle(Instruction &I, Value *Given) {
  auto *Parameter = dyn_cast<Argument>(Given);
  bool IsOpaque = Parameter
                      ? !isKernel(*Parameter->getParent())
                      : isa<LoadInst>(Given) && I.getFunction()->hasOptNone();
  if (!IsOpaque || !Given->getType()->isIntegerTy(32) || !mayHaveLeft())
    return reportHandOver(I, Given, nullptr);
  IRBuilder<> B(&I);
  call(B, calls::HandOverHalf, ShadowPlaces.areas(), Given,
       Context.Tables.untracked(I, HandOverReason));
}

/// Reports \p I if \p Given is a declared pointer. \p I stores it at \p To or,
/// if \p To is null, gives it to other lanes.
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
  if (Value *Found = OfValue[int(As)].lookup(V))
    return Found;
  const DeclaredPointers &Declarations = Context.ValueFilter.declared();
  // DeclaredPointers cannot answer for two kinds of value: integers that may
  // become pointers, and the members that reportHandOver() has extracted since
  // the analysis ran.
  bool MayBeUnseen = !V->getType()->isPointerTy() ||
                     isa<ExtractValueInst, ExtractElementInst>(V);
  if (isa<Constant>(V) || (!Declarations.mayBe(As, V) &&
                           !(MayBeUnseen && Declarations.canLeave(As))))
    return none(*V);

  auto *I = dyn_cast<Instruction>(V);
  Value *Scope = none(*V);
  if (DeclaredPointers::entersRegisters(*V) && Declarations.canLeave(As)) {
    IRBuilder<> B(V->getContext());
    if (I)
      placeAfter(B, *I);
    else
      ShadowPlaces.placeAtEndOfPrologue(B);
    if (Value *Address = ShadowPlaces.areas() ? address(B, V) : nullptr)
      Scope = call(B, calls::FindScope, ShadowPlaces.areas(), Address,
                   As == Declared::Sink);
  } else if (I) {
    Scope = derive(As, *I);
  }
  return OfValue[int(As)][V] = Scope;
}

Value *Scopes::derive(Declared As, Instruction &I) {
  IRBuilder<> B(&I);
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    PHINode *Merged =
        B.CreatePHI(B.getPtrTy(), Phi->getNumIncomingValues(), "scope");
    OfValue[int(As)][&I] = Merged;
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
