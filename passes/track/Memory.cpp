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

/// Whether \p I may hand data to another thread. The last operand of a buffer
/// access says which caches it bypasses.
bool isShared(const Instruction &I, bool IsBuffer) {
  if (!IsBuffer)
    return I.isVolatile() || I.isAtomic();
  const auto &Call = cast<CallBase>(I);
  return !cast<Constant>(Call.getArgOperand(Call.arg_size() - 1))
              ->isNullValue();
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

FunctionTracker::Access FunctionTracker::access(Instruction &I, const Effect &E,
                                                Align Alignment) {
  if (!E.Buffer)
    return access(I, E.Pointer, Alignment);
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  return {I, I.getOperand(E.Pointer),
          Place{abi::Space::Buffer, Null, B.getInt64(0), Null, Align(1)},
          Align(1), &E};
}

Taint FunctionTracker::addressTaint(const Access &A) const {
  if (!Context.Keep.options().Address)
    return {};
  Taint Any = taintOf(A.Pointer);
  // The offsets follow the descriptor.
  if (A.Buffer)
    for (Value *Offset :
         drop_begin(cast<CallBase>(A.I).args(), A.Buffer->Pointer))
      Any |= taintOf(Offset);
  return Any;
}

SmallVector<Value *> FunctionTracker::placeArguments(const Access &A,
                                                     uint64_t Offset,
                                                     unsigned Size) {
  if (!A.Where)
    llvm_unreachable("the memory is not tracked");
  Value *Address = A.Pointer;
  if (A.Buffer)
    Address = Context.T.emitBufferAddress(B, cast<CallBase>(A.I), *A.Buffer,
                                          Offset, Size);
  else if (Offset != 0)
    Address = B.CreatePtrAdd(Address, B.getInt64(Offset));
  return {B.getInt32(uint32_t(A.Where->Kind)), A.Where->Origin, A.Where->Extent,
          A.Where->Shadow, Address};
}

CallInst *FunctionTracker::callAccess(StringRef Name, const Access &A,
                                      unsigned Offset, unsigned Size,
                                      uint32_t Fences,
                                      ArrayRef<Value *> Masks) {
  SmallVector<Value *> Args = placeArguments(A, Offset, Size);
  Align Known = commonAlignment(A.Alignment, Offset);
  Args.append(
      {B.getInt32(Size), B.getInt32(Known.value()),
       Context.Tables.site(A.I, A.Buffer ? "a buffer access with a stride, a "
                                           "swizzle, or an unclear range check"
                                         : ""),
       B.getInt32(Fences)});
  append_range(Args, Masks);
  return Context.Library.call(B, Name, Args);
}

Shadow FunctionTracker::loadShadow(const Access &A, unsigned Size,
                                   uint32_t Fences) {
  if (!A.Where)
    return Shadow(Size);
  Shadow Bytes;
  for (unsigned Done = 0; Done < Size; Done += A.step()) {
    unsigned Part = std::min(Size - Done, A.step());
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

  for (unsigned Offset = 0; Offset < Bytes.size(); Offset += A.step()) {
    unsigned Size = std::min<unsigned>(Bytes.size() - Offset, A.step());
    Value *Set = Bits.mask(Bytes.slice(Offset, Size));
    uint32_t Covered = 0;
    for (unsigned I = 0; I < Size; ++I)
      Covered |= uint32_t(Written[Offset + I]) << I;
    Value *Zero = B.getInt32(0),
          *Clear = B.CreateAnd(B.CreateNot(Set), Covered);
    if (!isShared(A.I, A.Buffer)) {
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
  Access A = access(I, E, Load ? Load->getAlign() : Align(1));
  unsigned Size = DL.getTypeStoreSize(I.getType());
  Shadow Bytes = loadShadow(A, Size);
  if (isShared(I, E.Buffer)) {
    B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
    for (auto [Byte, After] : zip(Bytes, loadShadow(A, Size, abi::FenceBefore)))
      Byte |= After;
  }
  taintAll(Bytes, addressTaint(A));
  setShadow(I, resized(std::move(Bytes), taintBytes(I.getType(), DL)));
}

void FunctionTracker::trackStore(Instruction &I, const Effect &E) {
  auto *Store = dyn_cast<StoreInst>(&I);
  Access A = access(I, E, Store ? Store->getAlign() : Align(1));
  if (!A.Where)
    return;
  Value *Data = I.getOperand(E.Data);
  Shadow Bytes = resized(shadowOf(Data), DL.getTypeStoreSize(Data->getType()));
  taintAll(Bytes, addressTaint(A) | control());
  storeShadow(A, Bytes);
}

/// The cell is tainted as a whole, since carries spread within it.
void FunctionTracker::trackAtomic(Instruction &I, const Effect &E) {
  Type *Ty = I.getOperand(E.Data)->getType();
  unsigned Size = DL.getTypeStoreSize(Ty);
  Align Natural(PowerOf2Ceil(Size));
  Access A = access(I, E, Natural);
  bool WantsResult = Context.Keep.keeps(&I) && !I.use_empty();
  Taint Result = addressTaint(A), Added = Result | control();
  for (Value *Operand : E.Buffer ? ArrayRef(I.op_begin(), E.Pointer)
                                 : ArrayRef(I.op_begin() + 1, I.op_end()))
    Added |= taintOf(Operand);

  // Once this thread has set the bits, they cannot say whether another secret
  // got there first. A cell that still holds its earlier value has had none.
  LoadInst *Earlier = nullptr;
  if (WantsResult && A.Where && !E.Buffer && !Added.isClean()) {
    Earlier = B.CreateAlignedLoad(B.getIntNTy(8 * Size), A.Pointer, Natural);
    Earlier->setAtomic(AtomicOrdering::Monotonic);
  }
  Taint Before = anyOf(loadShadow(A, Size, Earlier ? abi::FenceBefore : 0));
  for (unsigned Done = 0; A.Where && Done < Size; Done += A.step()) {
    unsigned Part = std::min(Size - Done, A.step());
    callAccess("store", A, Done, Part, abi::FenceAfter,
               {Bits.mask(Shadow(Part, Added | Before)), B.getInt32(0)});
  }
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
