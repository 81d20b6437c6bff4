//===- FuseMultiplyAdds.cpp - Contracts before blocks are split -----------===//
//
// The back end fuses a multiply with an add in the same block. Shadow code
// would come between them and so change results; this makes the back end's
// choice first.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gputaint {

namespace {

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
