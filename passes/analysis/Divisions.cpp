//===- Divisions.cpp - Which instructions divide --------------------------===//

#include "passes/analysis/Divisions.h"

#include "passes/analysis/Effects.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

namespace {

constexpr StringLiteral RemainderFunctions =
    "__nv_fmod __nv_remainder __nv_remquo "
    "__ocml_fmod_ __ocml_remainder_ __ocml_remquo_";

/// Whether \p I may become a real division. Only a power of two is safe as a
/// divisor: whether another constant becomes a multiplication depends on the
/// back end, its options and the type's width.
bool divides(const Instruction &I, const Target &T) {
  const APFloat *Divisor = nullptr;
  switch (I.getOpcode()) {
  case Instruction::UDiv:
  case Instruction::URem:
  case Instruction::SDiv:
  case Instruction::SRem:
    return !match(I.getOperand(1), m_Power2());
  case Instruction::FDiv:
    return !match(I.getOperand(1), m_APFloat(Divisor)) ||
           !Divisor->getExactInverse(nullptr);
  case Instruction::FRem:
    return true;
  case Instruction::Call:
    return cast<CallInst>(I).hasFnAttr(DividesAttribute) ||
           T.divides(cast<CallInst>(I));
  default:
    return false;
  }
}

} // namespace

bool takesRemainder(StringRef Name) {
  return startsWithAny(Name, RemainderFunctions);
}

SmallVector<Value *> dividedOperands(const Instruction &I, const Target &T) {
  if (!divides(I, T))
    return {};
  SmallVector<Value *> Operands = dataOperands(I);
  erase_if(Operands, [](Value *V) { return V->getType()->isPointerTy(); });
  return Operands;
}

} // namespace gputaint
