//===- Memory.cpp - Taint into and out of memory --------------------------===//
//
// Threads use volatile and atomic accesses to hand data over with no barrier.
// There a writer sets bits, fences and stores, and cleans bits only afterwards.
// A reader takes the shadow both before its load and, past a fence, after it.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/track/FunctionTracker.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Longer copies and fills are loops in the device runtime.
constexpr uint64_t MaxUnrolledBytes = 64;

/// Marks the bytes that storing a \p Ty at \p Offset writes. Padding keeps what
/// it held, and so must keep its taint.
void markWritten(Type *Ty, uint64_t Offset, const DataLayout &DL,
                 BitVector &Written) {
  if (auto *Record = dyn_cast<StructType>(Ty)) {
    for (auto [Index, Member] : enumerate(Record->elements()))
      markWritten(Member,
                  Offset + DL.getStructLayout(Record)->getElementOffset(Index),
                  DL, Written);
  } else if (auto *Array = dyn_cast<ArrayType>(Ty)) {
    Type *Element = Array->getElementType();
    for (uint64_t I = 0; I < Array->getNumElements(); ++I)
      markWritten(Element, Offset + (I * DL.getTypeAllocSize(Element)), DL,
                  Written);
  } else {
    Written.set(Offset, Offset + DL.getTypeStoreSize(Ty));
  }
}

/// A vector of truth values is smaller in memory than its shadow is.
Shadow resized(Shadow Bytes, size_t Size) {
  return Bytes.size() == Size ? std::move(Bytes) : Shadow(Size, anyOf(Bytes));
}

} // namespace

FunctionTracker::Access
FunctionTracker::access(Instruction &I, unsigned Operand, Align Alignment) {
  Value *Pointer = I.getOperand(Operand);
  std::optional<Place> Where = Memory.of(Pointer);
  return {I, Pointer, Where,
          Where ? std::min(Alignment, Where->BaseAlign) : Alignment};
}

Taint FunctionTracker::addressTaint(const Access &A) const {
  return Context.Keep.options().Address ? taintOf(A.Pointer) : Taint();
}

SmallVector<Value *> FunctionTracker::placeArguments(const Access &A,
                                                     uint64_t Offset) {
  if (!A.Where)
    llvm_unreachable("the memory is not tracked");
  return {B.getInt32(uint32_t(A.Where->Kind)), A.Where->Origin, A.Where->Extent,
          A.Where->Shadow,
          Offset ? B.CreatePtrAdd(A.Pointer, B.getInt64(Offset)) : A.Pointer};
}

CallInst *FunctionTracker::callAccess(StringRef Name, const Access &A,
                                      unsigned Offset, unsigned Size,
                                      uint32_t Fences,
                                      ArrayRef<Value *> Masks) {
  SmallVector<Value *> Args = placeArguments(A, Offset);
  Align Known = commonAlignment(A.Alignment, Offset);
  Args.append({B.getInt32(Size), B.getInt32(Known.value()),
               Context.Tables.site(A.I), B.getInt32(Fences)});
  append_range(Args, Masks);
  return Context.Library.call(B, Name, Args);
}

Shadow FunctionTracker::loadShadow(const Access &A, unsigned Size,
                                   uint32_t Fences) {
  if (!A.Where)
    return Shadow(Size);
  Shadow Bytes;
  for (unsigned Done = 0; Done < Size; Done += WordBits) {
    unsigned Part = std::min(Size - Done, WordBits);
    Bytes.append(Bits.add(callAccess("load", A, Done, Part, Fences), Part));
  }
  return Bytes;
}

void FunctionTracker::storeShadow(const Access &A, ArrayRef<Taint> Bytes) {
  BitVector Written(Bytes.size());
  if (auto *Store = dyn_cast<StoreInst>(&A.I)) {
    if (!isa<UndefValue>(Store->getValueOperand()))
      markWritten(Store->getAccessType(), 0, DL, Written);
  } else {
    Written.set();
  }

  for (auto [Index, Set] : enumerate(Bits.masks(Bytes))) {
    unsigned Offset = Index * WordBits;
    unsigned Size = std::min<unsigned>(Bytes.size() - Offset, WordBits);
    uint32_t Covered = 0;
    for (unsigned I = 0; I < Size; ++I)
      Covered |= uint32_t(Written[Offset + I]) << I;
    Value *Zero = B.getInt32(0),
          *Clear = B.CreateAnd(B.CreateNot(Set), Covered);
    if (!A.I.isVolatile() && !A.I.isAtomic()) {
      callAccess("store", A, Offset, Size, 0, {Set, Clear});
      continue;
    }
    if (Set != Zero)
      callAccess("store", A, Offset, Size, abi::FenceAfter, {Set, Zero});
    // An atomic store removes no taint (rule 6).
    if (!A.I.isAtomic()) {
      IRBuilderBase::InsertPointGuard Guard(B);
      B.SetInsertPoint(A.I.getParent(), std::next(A.I.getIterator()));
      callAccess("store", A, Offset, Size, abi::FenceBefore, {Zero, Clear});
    }
  }
}

void FunctionTracker::trackLoad(Instruction &I, const Effect &E) {
  auto *Load = dyn_cast<LoadInst>(&I);
  Access A = access(I, E.Pointer, Load ? Load->getAlign() : Align(1));
  unsigned Size = DL.getTypeStoreSize(I.getType());
  Shadow Bytes = loadShadow(A, Size);
  if (I.isVolatile() || I.isAtomic()) {
    B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
    for (auto [Byte, After] : zip(Bytes, loadShadow(A, Size, abi::FenceBefore)))
      Byte |= After;
  }
  taintAll(Bytes, addressTaint(A));
  setShadow(I, resized(std::move(Bytes), taintBytes(I.getType(), DL)));
}

void FunctionTracker::trackStore(StoreInst &Store) {
  Access A =
      access(Store, StoreInst::getPointerOperandIndex(), Store.getAlign());
  if (!A.Where)
    return;
  Shadow Bytes = resized(shadowOf(Store.getValueOperand()),
                         DL.getTypeStoreSize(Store.getAccessType()));
  taintAll(Bytes, addressTaint(A) | control());
  storeShadow(A, Bytes);
}

/// The cell is tainted as a whole, since carries spread within it.
void FunctionTracker::trackAtomic(Instruction &I, const Effect &E) {
  Type *Ty = I.getOperand(E.Data)->getType();
  unsigned Size = DL.getTypeStoreSize(Ty);
  Align Natural(PowerOf2Ceil(Size));
  Access A = access(I, E.Pointer, Natural);
  bool WantsResult = Context.Keep.keeps(&I) && !I.use_empty();
  Taint Result = addressTaint(A), Added = Result | control();
  for (Value *Operand : drop_begin(I.operands()))
    Added |= taintOf(Operand);

  // Once this thread has set the bits, they cannot say whether another secret
  // got there first. A cell that still holds its earlier value has had none.
  LoadInst *Earlier = nullptr;
  if (WantsResult && A.Where && !Added.isClean()) {
    Earlier = B.CreateAlignedLoad(B.getIntNTy(8 * Size), A.Pointer, Natural);
    Earlier->setAtomic(AtomicOrdering::Monotonic);
  }
  Taint Before = anyOf(loadShadow(A, Size, Earlier ? abi::FenceBefore : 0));
  if (A.Where)
    callAccess("store", A, 0, Size, abi::FenceAfter,
               {Bits.mask(Shadow(Size, Added | Before)), B.getInt32(0)});
  if (!WantsResult)
    return;

  B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
  Taint After = anyOf(loadShadow(A, Size, abi::FenceBefore));
  if (Earlier) {
    Value *Old = isa<AtomicCmpXchgInst>(I) ? B.CreateExtractValue(&I, 0) : &I;
    Value *Changed = B.CreateFreeze(B.CreateICmpNE(
        B.CreateBitOrPointerCast(Old, Earlier->getType()), Earlier));
    After = Bits.addFlag(
        B.CreateSelect(Bits.test(Added), Changed, Bits.test(After)));
  }
  Shadow Bytes(taintBytes(I.getType(), DL), Result | Before | After);
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    Bytes[Size] |= taintOf(Exchange->getCompareOperand());
  setShadow(I, std::move(Bytes));
}

void FunctionTracker::trackBulk(Instruction &I, const Effect &E) {
  auto &Bulk = cast<MemIntrinsic>(I);
  Access To = access(I, 0, Bulk.getDestAlign().valueOrOne());
  if (!To.Where)
    return;
  Taint All = addressTaint(To) | control() | taintOf(Bulk.getLength());
  std::optional<Access> From;
  if (E.Kind == Effect::Copy) {
    From.emplace(
        access(I, 1, cast<MemTransferInst>(I).getSourceAlign().valueOrOne()));
    All |= addressTaint(*From);
  } else {
    All |= taintOf(I.getOperand(E.Data));
  }

  auto *Length = dyn_cast<ConstantInt>(Bulk.getLength());
  if (Length && Length->getValue().ule(MaxUnrolledBytes)) {
    unsigned Size = Length->getZExtValue();
    Shadow Bytes = From ? loadShadow(*From, Size) : Shadow(Size);
    taintAll(Bytes, All);
    return storeShadow(To, Bytes);
  }
  bool Copies = From && From->Where;
  SmallVector<Value *> Args = placeArguments(To, 0);
  if (Copies)
    Args.append(placeArguments(*From, 0));
  Args.append({Bulk.getLength(), Context.Tables.site(I), Bits.test(All)});
  Context.Library.call(B, Copies ? "copy" : "fill", Args);
}

} // namespace gputaint
