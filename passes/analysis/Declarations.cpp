//===- Declarations.cpp - Secrets and sinks that the source names ---------===//

#include "passes/analysis/Declarations.h"

#include "common/abi/Annotations.h"
#include "passes/analysis/Effects.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Whether \p V is a pointer, or an integer that has only been offset or
/// aligned since it was one.
bool isAddress(const Value &V, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  if (V.getType()->isPointerTy())
    return true;
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || !V.getType()->isIntegerTy(64) || Depth == MaxDepth)
    return false;
  if (const auto *Mask = I->getOpcode() == Instruction::And
                             ? dyn_cast<ConstantInt>(I->getOperand(1))
                             : nullptr;
      Mask && !Mask->isNegative())
    return false;
  if (I->getOpcode() == Instruction::Sub)
    return isAddress(*I->getOperand(0), Depth + 1) &&
           !isAddress(*I->getOperand(1), Depth + 1);
  return (isa<PtrToIntInst, PHINode, SelectInst>(I) || I->isBitwiseLogicOp() ||
          I->getOpcode() == Instruction::Add) &&
         any_of(I->operands(), [&](const Value *Operand) {
           return isAddress(*Operand, Depth + 1);
         });
}

} // namespace

std::optional<AnnotationMarker> markerOf(const Value &V) {
  StringRef Text;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&V)) {
    if (is_contained({Intrinsic::annotation, Intrinsic::ptr_annotation,
                      Intrinsic::var_annotation},
                     Call->getIntrinsicID()))
      getConstantStringInfo(Call->getArgOperand(1), Text);
  } else if (const auto *I = dyn_cast<GetElementPtrInst>(&V);
             I && I->hasMetadataOtherThanDebugLoc()) {
    if (const MDNode *Node = I->getMetadata(DeclaredMetadata))
      Text = cast<MDString>(Node->getOperand(0))->getString();
  }
  auto [Kind, Name] = Text.split(':');
  return Kind.starts_with(annotation::Prefix)
             ? std::optional(AnnotationMarker{Kind, Name})
             : std::nullopt;
}

std::optional<Declared> declaredAs(const Value &V) {
  std::optional<AnnotationMarker> Found =
      isa<GetElementPtrInst>(V) ? markerOf(V) : std::nullopt;
  if (!Found)
    return std::nullopt;
  return Found->Kind == annotation::Sink ? Declared::Sink : Declared::Secret;
}

bool DeclaredPointers::passesOn(const Use &U) {
  const User *By = U.getUser();
  if (isa<GetElementPtrInst>(By))
    return U.getOperandNo() == 0;
  if (const auto *Call = dyn_cast<IntrinsicInst>(By))
    return U.getOperandNo() == 0 && Call->getType()->isPointerTy() &&
           U->getType()->isPointerTy() && Call->doesNotAccessMemory();
  if (isa<SelectInst>(By))
    return U.getOperandNo() != 0;
  return isa<CastInst, PHINode, FreezeInst, BinaryOperator, InsertElementInst,
             ShuffleVectorInst>(By) &&
         !By->getType()->isFPOrFPVectorTy();
}

bool DeclaredPointers::leavesRegisters(const Use &U) {
  const User *By = U.getUser();
  bool Passed =
      isa<ReturnInst, InsertValueInst, InsertElementInst>(By) ||
      (isa<StoreInst>(By) && U.getOperandNo() == 0) ||
      (isa<AtomicRMWInst, AtomicCmpXchgInst>(By) && U.getOperandNo() != 0);
  // An intrinsic that returns what it is given may hand it to another lane.
  if (const auto *Call = dyn_cast<CallBase>(By))
    Passed = Call->isArgOperand(&U) && !passesOn(U) &&
             (!isa<IntrinsicInst>(Call) || Call->getType() == U->getType());
  return Passed && isAddress(*U);
}

Value *DeclaredPointers::wholeOfUpperHalf(Value &V) {
  using namespace PatternMatch;
  Value *Half = &V, *Whole = nullptr;
  while (isa<BitCastInst, TruncInst, FreezeInst>(Half))
    Half = cast<Instruction>(Half)->getOperand(0);
  bool IsUpper =
      match(Half, m_Shr(m_Value(Whole), m_SpecificInt(32))) ||
      (match(Half, m_ExtractElt(m_BitCast(m_Value(Whole)), m_One())) &&
       Half->getType()->getPrimitiveSizeInBits() == 32);
  return IsUpper && mayBeAddress(*Whole) ? Whole : nullptr;
}

bool DeclaredPointers::mayBeAddress(const Value &V) {
  return isAddress(V) || entersRegisters(V);
}

bool DeclaredPointers::entersRegisters(const Value &V) {
  if (!V.getType()->isPointerTy() && !V.getType()->isIntegerTy(64))
    return false;
  if (const auto *Arg = dyn_cast<Argument>(&V))
    return !isKernel(*Arg->getParent());
  if (const auto *Call = dyn_cast<CallBase>(&V))
    return !isa<IntrinsicInst>(Call) ||
           (!Call->arg_empty() && !passesOn(Call->getArgOperandUse(0)) &&
            Call->getArgOperand(0)->getType() == V.getType());
  return isa<LoadInst, ExtractValueInst, ExtractElementInst, AtomicRMWInst>(V);
}

DeclaredPointers::DeclaredPointers(Module &M) {
  for (Declared As : {Declared::Secret, Declared::Sink}) {
    SmallVector<const Value *> Roots, Entering;
    for (const Function &F : M)
      for (const Instruction &I : instructions(F))
        if (declaredAs(I) == As)
          Roots.push_back(&I);
    LeavesRegisters[int(As)] = unitLink(M) != nullptr;
    spread(As, std::move(Roots));
    if (!canLeave(As))
      continue;
    // Any pointer that enters the registers may be a declared one that has left
    // them. An integer that enters matters only where it becomes a pointer.
    for (const Function &F : M) {
      for (const Argument &Arg : F.args())
        if (Arg.getType()->isPointerTy() && entersRegisters(Arg))
          Entering.push_back(&Arg);
      for (const Instruction &I : instructions(F))
        if (isa<IntToPtrInst>(I) ||
            (I.getType()->isPointerTy() && entersRegisters(I)))
          Entering.push_back(&I);
    }
    spread(As, std::move(Entering));
  }
}

void DeclaredPointers::spread(Declared As, SmallVector<const Value *> Work) {
  while (!Work.empty()) {
    const Value *V = Work.pop_back_val();
    if (!Derived[int(As)].insert(V).second)
      continue;
    for (const Use &U : V->uses()) {
      LeavesRegisters[int(As)] |= leavesRegisters(U);
      if (passesOn(U))
        Work.push_back(U.getUser());
    }
  }
}

/// Arguments are not looked up in the set, because tracking moves a function's
/// body to a clone, whose arguments the analysis has never seen.
bool DeclaredPointers::mayBe(Declared As, const Value *V) const {
  return isa<Argument>(V) ? canLeave(As) && V->getType()->isPointerTy() &&
                                entersRegisters(*V)
                          : Derived[int(As)].contains(V);
}

} // namespace gputaint
