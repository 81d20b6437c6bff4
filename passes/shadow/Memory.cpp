//===- Memory.cpp - Taint into and out of memory --------------------------===//
//
// Tracks loads, stores, atomic operations, copies and fills. This file decides
// which taint an access reads or leaves, and map/ShadowMemory.h emits the
// access to the shadow.
//
// Threads use volatile and atomic accesses to hand data over with no barrier,
// and the taint must then arrive no later than the data:
//
//   writer                        reader
//     adds the new taint            reads the shadow
//     fence                         loads the data
//     stores the data               fence
//     fence                         reads the shadow again, and ORs the two
//     removes the old taint
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

using abi::AccessFlags;

namespace {

/// Copies and fills of at most this many bytes are tracked like loads and
/// stores. Longer ones call a loop in the device runtime.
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

/// Returns \p Bytes as a shadow of \p Size bytes. The sizes differ only for a
/// vector of i1s, which is smaller in memory than its shadow. Every byte then
/// gets the taint of all.
Shadow resized(Shadow Bytes, size_t Size) {
  return Bytes.size() == Size ? std::move(Bytes) : Shadow(Size, anyOf(Bytes));
}

} // namespace

Taint FunctionTracker::addressTaint(const Access &A) const {
  if (!Context.ValueFilter.options().LoadAddress)
    return {};
  Taint Any = taintOf(A.Pointer);
  for (const Value *Operand :
       A.Buffer ? addressOperands(A.I, *A.Buffer) : SmallVector<Value *>())
    Any |= taintOf(Operand);
  return Any;
}

Taint FunctionTracker::storeAddressTaint(const Access &A) const {
  return Context.ValueFilter.options().StoreAddress ? addressTaint(A) : Taint();
}

/// Returns the taint that \p I gets by reading through a pointer that is
/// declared secret.
Taint FunctionTracker::declaredTaint(const Instruction &I) {
  Value *Scope = DeclaredScopes.of(Declared::Secret, I);
  if (!Scope)
    return {};
  return RootWords.addAny(RootWords.hasLabels()
                              ? call(B, calls::ScopeLabels, Scope)
                              : B.CreateSelect(B.CreateIsNull(Scope),
                                               B.getInt32(0),
                                               call(B, calls::IsActive)));
}

/// Whether the store \p A leaves no taint, because its function declassifies.
/// Such a function's own local arrays are still tracked, for the checks.
bool FunctionTracker::storesAreClean(const Access &A) const {
  return F.hasFnAttribute(CleanStoresAttribute) &&
         (!A.Where || A.Where->Kind != Place::Local);
}

Shadow FunctionTracker::loadShadow(const Access &A, unsigned Size,
                                   uint32_t Fences) {
  if (!A.Where)
    return Shadow(Size);
  Shadow Bytes;
  for (unsigned Done = 0; Done < Size; Done += A.step()) {
    unsigned Part = std::min(Size - Done, A.step());
    Bytes.append(
        RootWords.addTaints(Memory.load(B, A, Done, Part, Fences), Part));
  }
  return Bytes;
}

Value *FunctionTracker::taintBytesAt(const Access &A, unsigned Offset,
                                     unsigned Size, Value *Set, uint32_t Fences,
                                     uint32_t Cleaned) {
  Value *Withheld = nullptr;
  if (Value *Scope = DeclaredScopes.of(Declared::Sink, A.I);
      Scope && !isKnownClean(Set)) {
    Withheld =
        call(B, calls::StoreToSink, Scope, Memory.addressOf(B, A, Offset, Size),
             Set, Context.Tables.event(A.I, abi::Finding::LeakToSink));
    Set = B.CreateSelect(B.CreateIsNull(Withheld), Set, cleanTaints(B));
  }
  if (!A.Where || (isKnownClean(Set) && Cleaned == 0))
    return Withheld;
  Value *Guarded =
      Memory.store(B, A, Offset, Size, Set, B.getInt32(Cleaned), Fences);
  if (!Guarded)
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
  bool MayWithhold = false, Shared = A.synchronizes();
  for (unsigned Offset = 0; Offset < Bytes.size(); Offset += A.step()) {
    unsigned Size = std::min<unsigned>(Bytes.size() - Offset, A.step());
    Value *Set = storesAreClean(A)
                     ? cleanTaints(B)
                     : RootWords.taints(Bytes.slice(Offset, Size));
    uint32_t Covered = 0;
    for (unsigned I = 0; I < Size; ++I)
      Covered |= uint32_t(Written[Offset + I]) << I;
    Value *Mask =
        taintBytesAt(A, Offset, Size, Set, Shared ? AccessFlags::FenceAfter : 0,
                     Shared ? 0 : Covered);
    MayWithhold |= Mask != nullptr;
    Withheld.push_back(Mask ? Mask : B.getInt32(0));
    // The old taint goes only after the data has been stored. An atomic store
    // never removes any, like every other atomic operation.
    if (Shared && A.Where && !A.I.isAtomic()) {
      IRBuilderBase::InsertPointGuard Guard(B);
      B.SetInsertPoint(A.I.getParent(), std::next(A.I.getIterator()));
      Memory.cleanAfterStore(B, A, Offset, Size, Set, Covered);
    }
  }
  return MayWithhold ? Withheld : SmallVector<Value *>();
}

void FunctionTracker::trackLoad(Instruction &I, const Effect &E) {
  auto *Load = dyn_cast<LoadInst>(&I);
  Access A = Memory.access(I, E, Load ? Load->getAlign() : Align(1));
  unsigned Size = DL.getTypeStoreSize(I.getType());
  bool CanWait = Context.Pack && !tellsCauses() && Load && A.Where &&
                 !A.Flags && Size != 0 && Size <= A.step();
  Shadow Bytes =
      CanWait ? Batch.add({&I, *A.Where, A.Pointer, 0, Size, A.Alignment})
              : loadShadow(A, Size);
  if (A.synchronizes()) {
    B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
    for (auto [Byte, After] :
         zip(Bytes, loadShadow(A, Size, AccessFlags::FenceBefore)))
      Byte |= After;
  }
  taintAll(Bytes, addressTaint(A) | declaredTaint(I));
  setShadow(I, resized(std::move(Bytes), taintBytes(I.getType(), DL)));
}

/// Emits the fence for \p I, which reads memory but whose result is not
/// tracked. That result may still be a flag which says that another block's
/// data is ready. A cache line of the taint map covers eight lines of data, so
/// without a fence the taint could be stale where the data is not.
void FunctionTracker::fenceAfterFlag(Instruction &I, const Effect &E) {
  Access A = Memory.access(I, E, Align(1));
  if (I.use_empty() || !A.Where || A.Where->isArray() ||
      (E.Kind != Effect::Atomic && !A.synchronizes()))
    return;
  B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
  Memory.load(B, A, 0, 1, AccessFlags::FenceBefore);
}

void FunctionTracker::trackStore(Instruction &I, const Effect &E) {
  auto *Store = dyn_cast<StoreInst>(&I);
  Access A = Memory.access(I, E, Store ? Store->getAlign() : Align(1));
  if (!A.Where && !DeclaredScopes.of(Declared::Sink, I))
    return;
  Value *Data = I.getOperand(E.Data);
  Shadow Bytes = resized(shadowOf(Data), DL.getTypeStoreSize(Data->getType()));
  taintAll(Bytes, storeAddressTaint(A) | controlOfStore(A.Pointer));
  if (!Store || !storeAndWithhold(*Store, A, Bytes))
    withholdData(I, E.Data, storeShadow(A, Bytes), A.step());
  RootWords.stopSharingWords();
}

/// An atomic operation taints its whole cell, since carries spread within it,
/// and never removes taint.
void FunctionTracker::trackAtomic(Instruction &I, const Effect &E) {
  Type *Ty = I.getOperand(E.Data)->getType();
  unsigned Size = DL.getTypeStoreSize(Ty);
  Align Natural(PowerOf2Ceil(Size));
  Access A = Memory.access(I, E, Natural);
  bool WantsResult = Context.ValueFilter.keeps(&I) && !I.use_empty();
  Taint Result = addressTaint(A), Added = storeAddressTaint(A) | control();
  Result |= declaredTaint(I);
  for (Value *Operand : E.Buffer ? ArrayRef(I.op_begin(), E.Pointer)
                                 : ArrayRef(I.op_begin() + 1, I.op_end()))
    Added |= taintOf(Operand);

  if (storesAreClean(A))
    Added = {};
  // Once this thread has added its own taint, the shadow cannot say whether
  // another thread's secret got there first. So the cell is read beforehand. If
  // the operation finds the same value, no other thread has changed it, and
  // this thread's own taint is kept out of the result.
  LoadInst *Earlier = nullptr;
  if (WantsResult && A.Where && !E.Buffer && !Added.isClean()) {
    Earlier = B.CreateAlignedLoad(B.getIntNTy(8 * Size), A.Pointer, Natural);
    Earlier->setAtomic(AtomicOrdering::Monotonic);
  }
  Taint Before =
      anyOf(loadShadow(A, Size, Earlier ? AccessFlags::FenceBefore : 0));
  Value *Withheld = nullptr;
  for (unsigned Done = 0; Done < Size; Done += A.step()) {
    unsigned Part = std::min(Size - Done, A.step());
    if (Value *Mask = taintBytesAt(
            A, Done, Part, RootWords.taints(Shadow(Part, Added | Before)),
            AccessFlags::FenceAfter, 0))
      Withheld = Withheld ? B.CreateOr(Withheld, Mask) : Mask;
  }
  if (Withheld)
    withholdUpdate(I, Withheld);
  if (!WantsResult)
    return fenceAfterFlag(I, E);

  B.SetInsertPoint(I.getParent(), std::next(I.getIterator()));
  Taint After = anyOf(loadShadow(A, Size, AccessFlags::FenceBefore));
  if (Earlier) {
    Value *Old = isa<AtomicCmpXchgInst>(I) ? B.CreateExtractValue(&I, 0) : &I;
    Value *Changed = B.CreateFreeze(B.CreateICmpNE(
        B.CreateBitOrPointerCast(Old, Earlier->getType()), Earlier));
    Value *Found = RootWords.alone(After);
    After =
        RootWords
            .add(B.CreateSelect(
                     Changed, Found,
                     B.CreateAnd(Found, B.CreateNot(RootWords.alone(Added)))),
                 1)
            .front();
  }
  Shadow Bytes(taintBytes(I.getType(), DL), Result | Before | After);
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    Bytes[Size] |= taintOf(Exchange->getCompareOperand());
  setShadow(I, std::move(Bytes));
}

void FunctionTracker::trackBulk(Instruction &I, const Effect &E) {
  auto &Bulk = cast<MemIntrinsic>(I);
  Access To = Memory.access(I, 0, Bulk.getDestAlign().valueOrOne());
  Value *Sink = DeclaredScopes.of(Declared::Sink, I);
  if (!To.Where && !Sink)
    return;
  Taint All = storeAddressTaint(To) | controlOfStore(To.Pointer) |
              taintOf(Bulk.getLength());
  std::optional<Access> From;
  if (E.Kind == Effect::Copy) {
    From.emplace(Memory.access(
        I, 1, cast<MemTransferInst>(I).getSourceAlign().valueOrOne()));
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
  using abi::CopyFlags;
  bool IsClean = storesAreClean(To);
  Value *Flags =
      B.getInt32((To.Where ? CopyFlags::TracksTo : 0) |
                 (From && From->Where && !IsClean ? CopyFlags::TracksFrom : 0));
  if (Sink)
    Flags = B.CreateOr(B.CreateSelect(B.CreateIsNull(Sink), B.getInt32(0),
                                      B.getInt32(CopyFlags::ToSink)),
                       Flags);
  skipIf(I, Memory.copy(B, To, From ? &*From : nullptr,
                        From ? B.getInt32(0) : I.getOperand(E.Data),
                        Bulk.getLength(), Flags,
                        RootWords.any(IsClean ? Taint() : All)));
}

} // namespace gputaint
