//===- Arithmetic.cpp - Where x86 and a GPU compute differently -----------===//
//
// A few IR operations have undefined or unspecified results that programs rely
// on anyway, because a GPU treats them mildly. This step makes the CPU do the
// same: division by zero does not trap, and converting a float to an integer
// saturates. It also drops fast-math flags, so that results do not depend on
// whether the JIT optimises.
//
//===----------------------------------------------------------------------===//

#include "emulator/jit/Retarget.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Replaces the divisor by 1 wherever x86 would raise SIGFPE. A GPU just gives
/// an unspecified result there.
void guardDivision(Instruction &Division) {
  IRBuilder<> B(&Division);
  Type *Ty = Division.getType();
  Value *Divisor = Division.getOperand(1);
  Value *Faults = B.CreateIsNull(Divisor);
  if (is_contained({Instruction::SDiv, Instruction::SRem},
                   Division.getOpcode())) {
    Constant *Lowest = ConstantInt::get(
        Ty, APInt::getSignedMinValue(Ty->getScalarSizeInBits()));
    Faults = B.CreateOr(
        B.CreateAnd(B.CreateICmpEQ(Division.getOperand(0), Lowest),
                    B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(Ty))),
        Faults);
  }
  if (auto *ConstantDivisor = dyn_cast<Constant>(Divisor);
      ConstantDivisor && !ConstantDivisor->isNullValue() &&
      !ConstantDivisor->isAllOnesValue())
    return;
  Division.setOperand(1,
                      B.CreateSelect(Faults, ConstantInt::get(Ty, 1), Divisor));
}

Value *replacement(Instruction &I) {
  IRBuilder<> B(&I);
  if (isa<FPToSIInst, FPToUIInst>(I))
    return B.CreateIntrinsic(I.getType(),
                             isa<FPToSIInst>(I) ? Intrinsic::fptosi_sat
                                                : Intrinsic::fptoui_sat,
                             I.getOperand(0));
  // A multiply-add that may be fused never is, so that results are the same on
  // every CPU and at every -O level.
  if (auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && Call->getIntrinsicID() == Intrinsic::fmuladd)
    return B.CreateFAdd(B.CreateFMul(I.getOperand(0), I.getOperand(1)),
                        I.getOperand(2));
  return nullptr;
}

} // namespace

void lowerArithmetic(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (isa<FPMathOperator>(I))
      I.copyFastMathFlags(FastMathFlags());
    if (I.isIntDivRem()) {
      guardDivision(I);
    } else if (Value *New = replacement(I)) {
      I.replaceAllUsesWith(New);
      I.eraseFromParent();
    }
  }
}

} // namespace gputaint::emu
