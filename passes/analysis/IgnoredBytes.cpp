//===- IgnoredBytes.cpp - Operand bytes that cannot matter ----------------===//

#include "passes/analysis/IgnoredBytes.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

namespace {

/// A mask has 64 bits, one for each byte, so wider integers are left out.
constexpr unsigned WidestInteger = 8 * 64;

/// Returns the bits of \p U that make no difference to its user, for reasons
/// that LLVM's DemandedBits does not know.
APInt irrelevantBits(const Use &U, unsigned Width) {
  auto *By = cast<Instruction>(U.getUser());
  const APInt *C = nullptr;
  CmpPredicate How;
  // `x < 0x300` and `x > 0x2ff` come out the same whatever the low byte is.
  if (match(By, m_ICmp(How, m_Specific(U), m_APInt(C))) &&
      ICmpInst::isRelational(How))
    return APInt::getLowBitsSet(Width,
                                ICmpInst::isLT(How) || ICmpInst::isGE(How)
                                    ? std::min(C->countr_zero(), Width - 1)
                                    : std::min(C->countr_one(), Width - 1));
  // The optimiser folds a shift into a constant divisor or factor. The bits
  // that the shift would have dropped still cannot reach the result.
  if (match(By, m_UDiv(m_Specific(U), m_APInt(C))))
    return APInt::getLowBitsSet(Width, C->countr_zero());
  if (match(By, m_Mul(m_Specific(U), m_APInt(C))))
    return APInt::getHighBitsSet(Width, C->countr_zero());
  // A bit-field is stored by shifting it into place and ORing it with its
  // neighbours. The zeros around the field must not taint those.
  if (By->getOpcode() == Instruction::Or &&
      match(U.get(), m_Shl(m_Value(), m_APInt(C))) &&
      !isa<Constant>(By->getOperand(1 - U.getOperandNo())))
    return computeKnownBits(U.get(), By->getDataLayout()).Zero;
  return APInt::getZero(Width);
}

} // namespace

IgnoredBytes::IgnoredBytes(Function &F) {
  AssumptionCache Assumptions(F);
  DominatorTree Dominators(F);
  DemandedBits Demanded(F, Assumptions, Dominators);
  for (Instruction &I : instructions(F)) {
    if (!isa<BinaryOperator, CastInst, ICmpInst, IntrinsicInst>(I) ||
        !I.getType()->isIntOrIntVectorTy())
      continue;
    for (Use &U : I.operands()) {
      unsigned Width = U->getType()->getScalarSizeInBits();
      if (!U->getType()->isIntOrIntVectorTy() || isa<Constant>(U) ||
          Width % 8 != 0 || Width > WidestInteger)
        continue;
      APInt Unread = ~Demanded.getDemandedBits(&U) | irrelevantBits(U, Width);
      for (unsigned Byte = 0; Byte < Width / 8; ++Byte)
        if (Unread.extractBits(8, 8 * Byte).isAllOnes())
          Masks[&U] |= uint64_t(1) << Byte;
    }
  }
}

} // namespace gputaint
