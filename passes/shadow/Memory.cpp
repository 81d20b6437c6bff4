//===- Memory.cpp - Taint into and out of memory --------------------------===//
//
// Threads use volatile and atomic accesses to hand data over with no barrier.
// There a writer sets bits, fences and stores, and cleans bits only afterwards.
// A reader takes the shadow both before its load and, past a fence, after it.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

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

FunctionTracker::Access FunctionTracker::access(Instruction &I,
                                                unsigned Operand,
                                                Align Alignment, bool Reads) {
  Value *Pointer = I.getOperand(Operand);
  std::optional<Place> Where = Memory.of(Pointer, Reads);
  return {I, Pointer, Where,
          Where ? std::min(Alignment, Where->BaseAlign) : Alignment};
}

FunctionTracker::Access FunctionTracker::access(Instruction &I, const Effect &E,
                                                Align Alignment) {
  if (!E.Buffer)
    return access(I, E.Pointer, Alignment, E.reads());
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  return {I, I.getOperand(E.Pointer),
          Place{abi::Space::Buffer, Null, B.getInt64(0), Null, Align(1)},
          Align(1), &E};
}

Taint FunctionTracker::addressTaint(const Access &A) const {
  if (!Context.Keep.options().Address)
    return {};
  Taint Any = taintOf(A.Pointer);
  for (const Value *Operand :
       A.Buffer ? addressOperands(A.I, *A.Buffer) : SmallVector<Value *>())
    Any |= taintOf(Operand);
  return Any;
}

/// What is read through a pointer that is declared secret.
Taint FunctionTracker::declaredTaint(const Instruction &I) {
  Value *Scope = Named.of(Declared::Secret, I);
  return Scope ? Bits.addFlag(B.CreateIsNotNull(
                     Context.Library.call(B, "read_secret", Scope)))
               : Taint();
}

/// A declassifying function's own arrays are still tracked, for the checks.
bool FunctionTracker::storesAreClean(const Access &A) const {
  return F.hasFnAttribute(CleanStoresAttribute) &&
         (!A.Where || A.Where->Kind != abi::Space::Local);
}

SmallVector<Value *> FunctionTracker::placeArguments(const Access &A,
                                                     uint64_t Offset,
                                                     unsigned Size) {
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  if (!A.Where)
    return {B.getInt32(uint32_t(abi::Space::Any)), Null, B.getInt64(0), Null,
            A.Pointer};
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
                                      uint32_t Fences, ArrayRef<Value *> More) {
  Align Known = commonAlignment(A.Alignment, Offset);
  bool IsArray = A.Where && A.Where->isArray();
  SmallVector<Value *> Args;
  if (IsArray) {
    int64_t Reach = Size;
    if (More.size() == 1)
      Reach += (Fences - 1) * cast<ConstantInt>(More[0])->getSExtValue();
    auto [Word, Bit, Missed] =
        OnChip.locate(B, A.I, *A.Where, A.Pointer, Offset, Reach, Known,
                      More.size() == 2 ? More[0] : nullptr);
    Args = {B.getInt1(A.Where->Kind == abi::Space::Local),
            Word,
            Bit,
            Missed,
            B.getInt32(Size),
            B.getInt32(Known.value())};
  } else {
    Args = placeArguments(A, Offset, Size);
    Args.append({B.getInt32(Size), B.getInt32(Known.value()),
                 Context.Tables.site(
                     A.I, A.Buffer ? "a buffer access with a stride, a "
                                     "swizzle, or an unclear range check"
                                   : "")});
  }
  Args.push_back(B.getInt32(Fences));
  append_range(Args, More);
  CallInst *Call =
      Context.Library.call(B, (Name + (IsArray ? "_array" : "")).str(), Args);
  if (A.Where && A.Where->Kind == abi::Space::Global)
    allowOutlining(*Call);
  return Call;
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

/// The first of a group's loads to run reads the shadows of all.
std::optional<Shadow> FunctionTracker::loadWithGroup(const Access &A,
                                                     unsigned Size) {
  auto Found = Grouped.find(&A.I);
  if (Found == Grouped.end() || !A.Where)
    return std::nullopt;
  auto [Index, Offset] = Found->second;
  const LoadGroup &Group = Groups[Index];
  if (Group.Stride &&
      (A.Where->Kind == abi::Space::Any || A.Where->BaseAlign < Size ||
       (A.Where->Spare && Group.Stride * Group.Members.size() > abi::MaxSpan)))
    return std::nullopt;
  Shadow &All = GroupShadows[Index];
  if (All.empty()) {
    Access Whole{
        A.I, B.CreatePtrAdd(A.Pointer, B.getInt64(-Offset)), A.Where,
        std::min(Group.Members.front().Load->getAlign(), A.Where->BaseAlign)};
    All = Group.Stride ? Bits.add(callAccess("load_series", Whole, 0, Size,
                                             Group.Members.size(),
                                             B.getInt32(Group.Stride)),
                                  Size)
                       : loadShadow(Whole, Group.Size);
  }
  return Shadow(ArrayRef(All).slice(Group.Stride ? 0 : Offset, Size));
}

/// Of the bytes in \p Cleaned, those that are not set become clean.
Value *FunctionTracker::taintBytesAt(const Access &A, unsigned Offset,
                                     unsigned Size, Value *Set, uint32_t Fences,
                                     uint32_t Cleaned) {
  Value *Withheld = nullptr, *Zero = B.getInt32(0);
  if (Value *Scope = Named.of(Declared::Sink, A.I); Scope && Set != Zero) {
    Withheld =
        Context.Library.call(B, "store_to_sink",
                             {Scope, placeArguments(A, Offset, Size).back(),
                              Set, Context.Tables.site(A.I)});
    Set = B.CreateAnd(Set, B.CreateNot(Withheld));
  }
  if (!A.Where || (Set == Zero && Cleaned == 0))
    return Withheld;
  Value *Guarded = callAccess(
      "store", A, Offset, Size, Fences,
      {Set, Cleaned ? B.CreateAnd(B.CreateNot(Set), Cleaned) : Zero});
  if (Set == Zero || A.Where->isArray())
    return Withheld;
  return Withheld ? B.CreateOr(Withheld, Guarded) : Guarded;
}

SmallVector<Value *> FunctionTracker::storeShadow(const Access &A,
                                                  ArrayRef<Taint> Bytes) {
  BitVector Written(Bytes.size());
  if (auto *Store = dyn_cast<StoreInst>(&A.I)) {
    if (!isa<UndefValue>(Store->getValueOperand()))
      markWritten(Store->getAccessType(), 0, DL, Written);
  } else {
    Written.set();
  }

  SmallVector<Value *> Withheld;
  bool MayWithhold = false, Shared = isShared(A.I, A.Buffer);
  for (unsigned Offset = 0; Offset < Bytes.size(); Offset += A.step()) {
    unsigned Size = std::min<unsigned>(Bytes.size() - Offset, A.step());
    Value *Zero = B.getInt32(0),
          *Set =
              storesAreClean(A) ? Zero : Bits.mask(Bytes.slice(Offset, Size));
    uint32_t Covered = 0;
    for (unsigned I = 0; I < Size; ++I)
      Covered |= uint32_t(Written[Offset + I]) << I;
    Value *Mask =
        taintBytesAt(A, Offset, Size, Set, Shared ? abi::FenceAfter : 0,
                     Shared ? 0 : Covered);
    MayWithhold |= Mask != nullptr;
    Withheld.push_back(Mask ? Mask : Zero);
    // An atomic store removes no taint (rule 6).
    if (Shared && A.Where && !A.I.isAtomic()) {
      Value *Clear = B.CreateAnd(B.CreateNot(Set), Covered);
      IRBuilderBase::InsertPointGuard Guard(B);
      B.SetInsertPoint(A.I.getParent(), std::next(A.I.getIterator()));
      callAccess("store", A, Offset, Size, abi::FenceBefore, {Zero, Clear});
    }
  }
  return MayWithhold ? Withheld : SmallVector<Value *>();
}

void FunctionTracker::trackLoad(Instruction &I, const Effect &E) {
  auto *Load = dyn_cast<LoadInst>(&I);
  Access A = access(I, E, Load ? Load->getAlign() : Align(1));
  unsigned Size = DL.getTypeStoreSize(I.getType());
  std::optional<Shadow> Known = loadWithGroup(A, Size);
  Shadow Bytes = Known ? *Known : loadShadow(A, Size);
  if (isShared(I, E.Buffer)) {
    B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
    for (auto [Byte, After] : zip(Bytes, loadShadow(A, Size, abi::FenceBefore)))
      Byte |= After;
  }
  taintAll(Bytes, addressTaint(A) | declaredTaint(I));
  setShadow(I, resized(std::move(Bytes), taintBytes(I.getType(), DL)));
}

void FunctionTracker::trackStore(Instruction &I, const Effect &E) {
  auto *Store = dyn_cast<StoreInst>(&I);
  Access A = access(I, E, Store ? Store->getAlign() : Align(1));
  if (!A.Where && !Named.of(Declared::Sink, I))
    return;
  Value *Data = I.getOperand(E.Data);
  Shadow Bytes = resized(shadowOf(Data), DL.getTypeStoreSize(Data->getType()));
  taintAll(Bytes, addressTaint(A) | control());
  withholdData(I, E.Data, storeShadow(A, Bytes), A.step());
}

/// The cell is tainted as a whole, since carries spread within it.
void FunctionTracker::trackAtomic(Instruction &I, const Effect &E) {
  Type *Ty = I.getOperand(E.Data)->getType();
  unsigned Size = DL.getTypeStoreSize(Ty);
  Align Natural(PowerOf2Ceil(Size));
  Access A = access(I, E, Natural);
  bool WantsResult = Context.Keep.keeps(&I) && !I.use_empty();
  Taint Result = addressTaint(A), Added = Result | control();
  Result |= declaredTaint(I);
  for (Value *Operand : E.Buffer ? ArrayRef(I.op_begin(), E.Pointer)
                                 : ArrayRef(I.op_begin() + 1, I.op_end()))
    Added |= taintOf(Operand);

  if (storesAreClean(A))
    Added = {};
  // Once this thread has set the bits, they cannot say whether another secret
  // got there first. A cell that still holds its earlier value has had none.
  LoadInst *Earlier = nullptr;
  if (WantsResult && A.Where && !E.Buffer && !Added.isClean()) {
    Earlier = B.CreateAlignedLoad(B.getIntNTy(8 * Size), A.Pointer, Natural);
    Earlier->setAtomic(AtomicOrdering::Monotonic);
  }
  Taint Before = anyOf(loadShadow(A, Size, Earlier ? abi::FenceBefore : 0));
  Value *Withheld = nullptr;
  for (unsigned Done = 0; Done < Size; Done += A.step()) {
    unsigned Part = std::min(Size - Done, A.step());
    if (Value *Mask =
            taintBytesAt(A, Done, Part, Bits.mask(Shadow(Part, Added | Before)),
                         abi::FenceAfter, 0))
      Withheld = Withheld ? B.CreateOr(Withheld, Mask) : Mask;
  }
  if (Withheld)
    withholdUpdate(I, Withheld);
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
  Access To = access(I, 0, Bulk.getDestAlign().valueOrOne(), false);
  Value *Sink = Named.of(Declared::Sink, I);
  if (!To.Where && !Sink)
    return;
  Taint All = addressTaint(To) | control() | taintOf(Bulk.getLength());
  std::optional<Access> From;
  if (E.Kind == Effect::Copy) {
    From.emplace(access(
        I, 1, cast<MemTransferInst>(I).getSourceAlign().valueOrOne(), true));
    All |= addressTaint(*From) | declaredTaint(I);
  } else {
    All |= taintOf(I.getOperand(E.Data));
  }

  auto *Length = dyn_cast<ConstantInt>(Bulk.getLength());
  if (Length && Length->getValue().ule(MaxUnrolledBytes)) {
    unsigned Size = Length->getZExtValue();
    Shadow Bytes = From ? loadShadow(*From, Size) : Shadow(Size);
    taintAll(Bytes, All);
    return withholdShortCopy(Bulk, storeShadow(To, Bytes));
  }
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  bool IsClean = storesAreClean(To);
  SmallVector<Value *> Args = placeArguments(To, 0);
  Args.append(placeArguments(
      From.value_or(Access{I, Null, std::nullopt, Align(1)}), 0));
  Args.append({B.getInt1(To.Where.has_value()),
               B.getInt1(From && From->Where && !IsClean),
               From ? B.getInt32(0) : I.getOperand(E.Data), Bulk.getLength(),
               Sink ? Sink : Null, Context.Tables.site(I),
               IsClean ? B.getFalse() : Bits.test(All)});
  skip(I, Context.Library.call(B, "copy", Args));
}

} // namespace gputaint
