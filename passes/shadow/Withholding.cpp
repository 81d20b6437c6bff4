//===- Withholding.cpp - Keeps leaking bytes from arriving ----------------===//
//
// The runtime decides, by `on_leak`. So each store that can leak gets a cold
// path.
//
//===----------------------------------------------------------------------===//

#include "passes/shadow/FunctionTracker.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

MDNode *unlikely(LLVMContext &Context) {
  return MDBuilder(Context).createUnlikelyBranchWeights();
}

} // namespace

void FunctionTracker::withholdData(Instruction &I, unsigned Operand,
                                   ArrayRef<Value *> Masks, unsigned Step) {
  if (Masks.empty())
    return;
  Deferred.emplace_back([this, &I, Operand, Masks = to_vector(Masks), Step] {
    BasicBlock *Before = I.getParent();
    B.SetInsertPoint(&I);
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(B.CreateIsNotNull(B.CreateOr(Masks)), &I,
                                  false, unlikely(F.getContext())));
    Value *Data = I.getOperand(Operand);
    Type *Ty = Data->getType();
    // Of any other type, nothing arrives.
    Value *Rest = Constant::getNullValue(Ty);
    if (uint64_t Bits = Ty->isIntOrIntVectorTy() || Ty->isFPOrFPVectorTy()
                            ? DL.getTypeSizeInBits(Ty)
                            : 1UL;
        Bits % 8 == 0) {
      Type *Whole = B.getIntNTy(alignTo(Bits, 32));
      Value *Words = B.CreateBitCast(
          B.CreateZExt(B.CreateBitCast(Data, B.getIntNTy(Bits)), Whole),
          FixedVectorType::get(B.getInt32Ty(), divideCeil(Bits, 32)));
      for (unsigned Offset = 0; Offset < Bits / 8; Offset += 4)
        Words = B.CreateInsertElement(
            Words,
            call(B, calls::Withhold, B.CreateExtractElement(Words, Offset / 4),
                 B.CreateLShr(Masks[Offset / Step], Offset % Step)),
            Offset / 4);
      Rest = B.CreateBitCast(
          B.CreateTrunc(B.CreateBitCast(Words, Whole), B.getIntNTy(Bits)), Ty);
    }
    PHINode *Stored = PHINode::Create(Ty, 2, "", I.getIterator());
    Stored->addIncoming(Data, Before);
    Stored->addIncoming(Rest, B.GetInsertBlock());
    I.setOperand(Operand, Stored);
  });
}

void FunctionTracker::skip(Instruction &I, Value *When,
                           std::function<Value *()> Instead) {
  Deferred.emplace_back([this, &I, When, Instead = std::move(Instead)] {
    Instruction *Skipped = nullptr, *Done = nullptr;
    B.SetInsertPoint(&I);
    SplitBlockAndInsertIfThenElse(B.CreateIsNotNull(When), &I, &Skipped, &Done,
                                  unlikely(F.getContext()));
    BasicBlock *After = I.getParent();
    I.moveBefore(Done->getIterator());
    B.SetInsertPoint(Skipped);
    Value *Result = Instead ? Instead() : nullptr;
    if (I.use_empty())
      return;
    PHINode *Either = PHINode::Create(I.getType(), 2, "", After->begin());
    I.replaceAllUsesWith(Either);
    Either->addIncoming(&I, I.getParent());
    Either->addIncoming(Result ? Result : Constant::getNullValue(I.getType()),
                        Skipped->getParent());
  });
}

void FunctionTracker::withholdShortCopy(MemIntrinsic &I,
                                        ArrayRef<Value *> Masks) {
  if (Masks.empty())
    return;
  skip(I, B.CreateOr(Masks), [this, &I, Masks = to_vector(Masks)]() -> Value * {
    Value *Zeros = B.getInt64(0);
    for (auto [Index, Mask] : enumerate(Masks))
      Zeros = B.CreateOr(B.CreateShl(B.CreateZExt(Mask, B.getInt64Ty()),
                                     Index * abi::MaxAccessBytes),
                         Zeros);
    bool Fills = isa<MemSetInst>(I);
    call(B, calls::Deliver, I.getRawDest(),
         Fills ? nullptr : I.getArgOperand(1),
         Fills ? I.getArgOperand(1) : B.getInt32(0),
         B.CreateZExtOrTrunc(I.getLength(), B.getInt32Ty()), Zeros);
    return nullptr;
  });
}

/// The cell is only read. An exchange seems to succeed if it would have, so
/// that a loop around it ends.
void FunctionTracker::withholdUpdate(Instruction &I, Value *When) {
  skip(I, When, [this, &I]() -> Value * {
    if (I.use_empty() || isa<CallBase>(I))
      return nullptr;
    Type *Ty = I.getAccessType(), *Bits = B.getIntNTy(DL.getTypeSizeInBits(Ty));
    LoadInst *Cell = B.CreateAlignedLoad(Bits, I.getOperand(0),
                                         Align(DL.getTypeStoreSize(Ty)));
    Cell->setAtomic(AtomicOrdering::Monotonic);
    Value *Old = B.CreateBitOrPointerCast(Cell, Ty);
    if (isa<AtomicRMWInst>(I))
      return Old;
    return B.CreateInsertValue(
        B.CreateInsertValue(PoisonValue::get(I.getType()), Old, 0),
        B.CreateICmpEQ(Old, I.getOperand(1)), 1);
  });
}

} // namespace gputaint
