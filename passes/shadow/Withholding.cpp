//===- Withholding.cpp - Keeps leaking bytes from arriving ----------------===//
//
// Depending on the option `on_leak`, the bytes of a store that leaks arrive as
// zeros. That option is read at run time, so every store that can leak gets
// code for it. The device runtime returns a mask of the bytes to withhold, and
// a branch that is rarely taken applies it.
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

/// Whether a value of this type is nothing but whole bytes of data.
bool isPlainData(Type *Ty, const DataLayout &DL) {
  return (Ty->isIntOrIntVectorTy() || Ty->isFPOrFPVectorTy() ||
          Ty->isPointerTy()) &&
         DL.typeSizeEqualsStoreSize(Ty->getScalarType());
}

/// Converts \p Data to abi::StoredWords, passes those through \p Change, and
/// converts the result back.
Value *changeWords(IRBuilderBase &B, Value *Data, const DataLayout &DL,
                   function_ref<Value *(Value *)> Change) {
  uint64_t Bits = DL.getTypeSizeInBits(Data->getType()),
           Count = divideCeil(Bits, 32);
  auto *Used = FixedVectorType::get(B.getInt32Ty(), Count);
  Value *DataWords = B.CreateBitCast(
      B.CreateZExt(B.CreateBitOrPointerCast(Data, B.getIntNTy(Bits)),
                   B.getIntNTy(32 * Count)),
      Used);
  Value *Words = Constant::getNullValue(deviceType<abi::StoredWords>(B));
  for (uint64_t Index = 0; Index < Count; ++Index)
    Words = B.CreateInsertElement(
        Words, B.CreateExtractElement(DataWords, Index), Index);
  Words = Change(Words);
  for (uint64_t Index = 0; Index < Count; ++Index)
    DataWords = B.CreateInsertElement(
        DataWords, B.CreateExtractElement(Words, Index), Index);
  return B.CreateBitOrPointerCast(
      B.CreateTrunc(B.CreateBitCast(DataWords, B.getIntNTy(32 * Count)),
                    B.getIntNTy(Bits)),
      Data->getType());
}

/// Returns \p Data with zeros for the bytes in \p Masks, of which each covers
/// \p Step bytes.
Value *emitWithheld(IRBuilderBase &B, Value *Data, const DataLayout &DL,
                    ArrayRef<Value *> Masks, uint64_t Step) {
  // Single bytes of other types cannot be zeroed, so the whole value is.
  if (!isPlainData(Data->getType(), DL))
    return Constant::getNullValue(Data->getType());
  uint64_t Size = DL.getTypeStoreSize(Data->getType());
  Value *Whole = B.CreateBitOrPointerCast(Data, B.getIntNTy(8 * Size)),
        *Rest = Constant::getNullValue(Whole->getType());
  for (uint64_t Offset = 0; Offset < Size; Offset += Step) {
    uint64_t Bytes = std::min(Step, Size - Offset);
    Value *Part = changeWords(
        B,
        B.CreateTrunc(B.CreateLShr(Whole, 8 * Offset), B.getIntNTy(8 * Bytes)),
        DL, [&](Value *Words) {
          return call(B, calls::Withhold, Words, Bytes, Masks[Offset / Step]);
        });
    Rest = B.CreateOr(
        B.CreateShl(B.CreateZExt(Part, Whole->getType()), 8 * Offset), Rest);
  }
  return B.CreateBitOrPointerCast(Rest, Data->getType());
}

} // namespace

/// Tracks \p Store if it is of the usual kind: a plain store, of at most one
/// step, that may bring a secret to global memory. One call then both updates
/// the map and returns the value to store, so no branch is needed. For any
/// other store this emits nothing, and returns false.
bool FunctionTracker::storeAndWithhold(StoreInst &Store, const Access &A,
                                       ArrayRef<Taint> Bytes) {
  Value *Data = Store.getValueOperand();
  if (!A.Where || A.Where->isArray() || A.synchronizes() ||
      Bytes.size() > A.step() || !isPlainData(Data->getType(), DL) ||
      isa<UndefValue>(Data) || anyOf(Bytes).isClean() || storesAreClean(A) ||
      DeclaredScopes.of(Declared::Sink, Store))
    return false;
  Store.setOperand(0, changeWords(B, Data, DL, [&](Value *Words) {
                     return Memory.storeValue(B, A, Bytes.size(),
                                              RootWords.taints(Bytes), Words);
                   }));
  return true;
}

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
    Value *Rest = emitWithheld(B, Data, DL, Masks, Step);
    PHINode *Stored = PHINode::Create(Data->getType(), 2, "", I.getIterator());
    Stored->addIncoming(Data, Before);
    Stored->addIncoming(Rest, B.GetInsertBlock());
    I.setOperand(Operand, Stored);
  });
}

void FunctionTracker::skipIf(Instruction &I, Value *When,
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
  skipIf(I, B.CreateOr(Masks),
         [this, &I, Masks = to_vector(Masks)]() -> Value * {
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

/// An atomic operation that is withheld only reads its cell. A compare-and-swap
/// seems to succeed if it would have, so that a loop around it ends.
void FunctionTracker::withholdUpdate(Instruction &I, Value *When) {
  skipIf(I, When, [this, &I]() -> Value * {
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
