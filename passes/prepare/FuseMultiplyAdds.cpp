//===- FuseMultiplyAdds.cpp - Contracts before blocks are split -----------===//
//
// The back end fuses a multiply with an add only if both are in one basic
// block, and fusing changes the rounding. Shadow code may split the block
// between them, which would change the program's results. So this file fuses
// them before tracking, as the back end would have.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Returns operand \p Index of \p Sum if it is a product that may be fused with
/// it, or else null.
Instruction *fusibleProduct(const Instruction &Sum, unsigned Index) {
  auto *Product = dyn_cast<Instruction>(Sum.getOperand(Index));
  return Product && Product->getOpcode() == Instruction::FMul &&
                 Product->hasAllowContract() &&
                 Product->getParent() == Sum.getParent()
             ? Product
             : nullptr;
}

} // namespace

void fuseMultiplyAdds(Function &F) {
  for (Instruction &Sum : make_early_inc_range(instructions(F))) {
    bool Subtracts = Sum.getOpcode() == Instruction::FSub;
    if ((!Subtracts && Sum.getOpcode() != Instruction::FAdd) ||
        !Sum.hasAllowContract())
      continue;
    Instruction *Left = fusibleProduct(Sum, 0), *Right = fusibleProduct(Sum, 1);
    // Of two products, the one with fewer uses is likelier to disappear.
    bool UseRight =
        Right && (!Left || Right->getNumUses() < Left->getNumUses());
    Instruction *Product = UseRight ? Right : Left;
    if (!Product)
      continue;

    IRBuilder<> B(&Sum);
    B.setFastMathFlags(Sum.getFastMathFlags() & Product->getFastMathFlags());
    Value *Factor = Product->getOperand(0), *Addend = Sum.getOperand(!UseRight);
    if (Subtracts)
      (UseRight ? Factor : Addend) = B.CreateFNeg(UseRight ? Factor : Addend);
    Value *Fused = B.CreateIntrinsic(Intrinsic::fmuladd, Sum.getType(),
                                     {Factor, Product->getOperand(1), Addend});
    Fused->takeName(&Sum);
    Sum.replaceAllUsesWith(Fused);
    Sum.eraseFromParent();
    if (Product->use_empty())
      Product->eraseFromParent();
  }
}

} // namespace gputaint
