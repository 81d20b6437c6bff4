//===- ShadowMemory.cpp - Emits a function's accesses to shadows ----------===//

#include "passes/map/ShadowMemory.h"

#include "common/abi/TaintWords.h"
#include "passes/prepare/NativePaths.h"
#include "passes/prepare/Prepare.h"
#include "passes/support/DeviceCalls.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

using abi::AccessFlags;

namespace {

Piece pieceOf(const Access &A, const Place &Where, unsigned Offset,
              unsigned Size) {
  return {&A.I,   Where, A.Pointer,
          Offset, Size,  commonAlignment(A.Alignment, Offset)};
}

const Place &placeOf(const Access &A) {
  if (!A.Where)
    llvm_unreachable("only tracked memory has a shadow");
  return *A.Where;
}

/// Returns the bits of \p Loaded that belong to the bytes in the mask \p Bytes.
Constant *bitsOfBytes(const LoadedBits &Loaded, uint32_t Bytes) {
  Type *Ty = Loaded.Bits->getType();
  if (Ty->isVectorTy()) {
    SmallVector<uint32_t> Words;
    for (unsigned First = 0; First < abi::MaxAccessBytes;
         First += abi::bytesPerWord(abi::WithLabels))
      Words.push_back(abi::wordOfMask(abi::WithLabels, Bytes >> First));
    return ConstantDataVector::get(Ty->getContext(), Words);
  }
  uint32_t Mask = 0;
  for (; Bytes; Bytes &= Bytes - 1)
    Mask |= 1U << Loaded.rootOf(countr_zero(Bytes));
  return ConstantInt::get(Ty, Mask);
}

} // namespace

Value *LoadedBits::join(IRBuilderBase &B, uint32_t Bytes) const {
  if (Bytes == abi::lowBits(Size))
    return joinOf(B, Bits);
  return joinOf(B, B.CreateAnd(Bits, bitsOfBytes(*this, Bytes)));
}

void LoadedBits::addMiss(IRBuilderBase &B, Value *Missed) {
  if (auto *Words = dyn_cast<FixedVectorType>(Bits->getType()))
    Missed = B.CreateVectorSplat(Words->getNumElements(), Missed);
  Bits = B.CreateOr(
      Bits, B.CreateAnd(Missed, bitsOfBytes(*this, abi::lowBits(Size))));
}

/// A buffer access is neither volatile nor atomic in the IR. Its last operand
/// says which caches it bypasses, and one that bypasses any is taken to
/// synchronise.
bool Access::synchronizes() const {
  if (!Buffer)
    return I.isVolatile() || I.isAtomic();
  const auto &Call = cast<CallBase>(I);
  return !cast<Constant>(Call.getArgOperand(Call.arg_size() - 1))
              ->isNullValue();
}

/// The hardware checks the range of a buffer access for each four bytes by
/// themselves, so part of one may be dropped.
unsigned Access::step() const { return Buffer ? 4 : abi::MaxAccessBytes; }

ShadowMemory::ShadowMemory(Function &F, Places &ShadowPlaces,
                           MapContext &Context)
    : F(F), ShadowPlaces(ShadowPlaces), Context(Context),
      MayBeIdle(!hasNativePath(F)),
      ArrayShadows(ShadowPlaces, Context, MayBeIdle) {}

Access ShadowMemory::access(Instruction &I, unsigned Operand,
                            Align Alignment) const {
  Value *Pointer = I.getOperand(Operand);
  Access A{I, Pointer, ShadowPlaces.of(Pointer), Alignment};
  if (A.synchronizes() ||
      (isa<LoadInst>(I) && I.hasMetadata(LLVMContext::MD_nontemporal)))
    A.Flags = AccessFlags::Uncached;
  return A;
}

Access ShadowMemory::access(Instruction &I, const Effect &E,
                            Align Alignment) const {
  Access A = E.Buffer ? Access{I,
                               I.getOperand(E.Pointer),
                               Place{Place::Buffer},
                               Align(1),
                               0,
                               &E}
                      : access(I, E.Pointer, Alignment);
  if (E.Kind == Effect::Atomic || A.synchronizes())
    A.Flags = AccessFlags::Uncached;
  return A;
}

Value *ShadowMemory::addressOf(IRBuilderBase &B, const Access &A,
                               unsigned Offset, unsigned Size) const {
  if (A.Buffer)
    return Context.T.emitBufferAddress(B, cast<CallBase>(A.I), *A.Buffer,
                                       Offset, Size);
  return Offset ? B.CreatePtrAdd(A.Pointer, B.getInt64(Offset)) : A.Pointer;
}

uint32_t ShadowMemory::flagsFor(const Place &Where) const {
  if (Where.isArray())
    return Where.Kind == Place::Local ? AccessFlags::IsPrivate : 0;
  return (Context.ModuleFlags & ~AccessFlags::MayBeOnChip) |
         (MayBeIdle ? AccessFlags::MayBeIdle : 0) |
         (Where.Kind == Place::Any ? AccessFlags::MayBeOnChip : 0) |
         (Where.Kind == Place::Buffer ? AccessFlags::IsBuffer : 0);
}

Constant *ShadowMemory::unknownEvent(const Instruction &I, const Place &Where,
                                     bool Loads) {
  ModuleTables &Tables = Context.Tables;
  if (Where.Kind == Place::Buffer)
    return Tables.untracked(I, "a buffer access with a stride, a swizzle, or "
                               "an unclear range check");
  if (Where.Kind != Place::Any)
    return nullptr;
  return Tables.event(Loads ? Tables.missedLoad(I) : Tables.missedStore(I));
}

void ShadowMemory::enterBlock(BasicBlock &BB) {
  StoresOfBlock = {};
  if (!Context.Pack)
    return;
  auto Plan = [&](const Access &A, uint64_t Size) {
    if (A.Where && A.Where->isArray() && Size != 0 && Size <= A.step())
      StoresOfBlock.plan(pieceOf(A, *A.Where, 0, Size));
  };
  for (Instruction &I : BB) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Plan(access(I, 1, Store->getAlign()),
           F.getDataLayout().getTypeStoreSize(I.getAccessType()));
    else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I))
      if (std::optional<APInt> Size = Bulk->getLengthInBytes())
        Plan(access(I, 0, Bulk->getDestAlign().valueOrOne()),
             Size->getLimitedValue());
  }
}

Value *ShadowMemory::load(IRBuilderBase &B, const Access &A, unsigned Offset,
                          unsigned Size, uint32_t Fences) {
  const Place &Where = placeOf(A);
  Piece Bytes = pieceOf(A, Where, Offset, Size);
  uint32_t Flags = A.Flags | Fences | flagsFor(Where);
  if (!Where.isArray())
    return call(B, calls::Load, addressOf(B, A, Offset, Size), Size,
                Bytes.Alignment.value(), Flags,
                Where.Kind == Place::Any ? ShadowPlaces.areas() : nullptr,
                unknownEvent(A.I, Where, true));
  BoundsChecks Alone;
  Arrays::Cell At = ArrayShadows.locateLoad(B, Bytes, Alone);
  LoadedBits Loaded{call(B, calls::LoadArray, At.Address, At.Phase, Size,
                         At.Alignment.value(), Flags),
                    Size};
  Loaded.addMiss(B, At.Missed);
  return Loaded.Bits;
}

LoadedBits ShadowMemory::loadCell(IRBuilderBase &B, const Piece &Bytes,
                                  const Arrays::Cell &At) const {
  unsigned PerCell = abi::bytesPerShadowByte(Context.Map);
  if (!Context.Map.HasLabels && At.Alignment >= PerCell &&
      Bytes.Size % PerCell == 0)
    return {call(B, calls::LoadArrayWords, At.Address, Bytes.Size,
                 At.Alignment.value()),
            Bytes.Size, Bytes.Size > PerCell};
  return {call(B, calls::LoadArray, At.Address, At.Phase, Bytes.Size,
               At.Alignment.value(), 0),
          Bytes.Size};
}

LoadedBits ShadowMemory::loadPiece(IRBuilderBase &B, const Piece &Bytes,
                                   unsigned Count, unsigned Stride) {
  Value *Start = Bytes.Offset == 0
                     ? Bytes.Pointer
                     : B.CreatePtrAdd(Bytes.Pointer, B.getInt64(Bytes.Offset));
  if (Count > 1)
    return {call(B, calls::LoadSeries, Start, Bytes.Size, flagsFor(Bytes.Where),
                 Count, Stride),
            Bytes.Size};
  return {load(B, {*Bytes.By, Start, Bytes.Where, Bytes.Alignment}, 0,
               Bytes.Size, 0),
          Bytes.Size};
}

Value *ShadowMemory::originOf(IRBuilderBase &B, const Instruction &I,
                              const Place &Where) {
  Value *Key = B.getInt32(Context.Tables.originKey(I));
  if (!isa_and_present<Argument>(Where.Object))
    return Key;
  return B.CreateXor(B.CreatePtrToInt(Where.Object, B.getInt32Ty()), Key);
}

Value *ShadowMemory::store(IRBuilderBase &B, const Access &A, unsigned Offset,
                           unsigned Size, Value *Set, Value *Covered,
                           uint32_t Fences) {
  const Place &Where = placeOf(A);
  Piece Bytes = pieceOf(A, Where, Offset, Size);
  bool IsClean = isKnownClean(Set) || Fences & AccessFlags::OnlyCleans;
  uint32_t Flags =
      A.Flags | Fences | flagsFor(Where) | (IsClean ? AccessFlags::IsClean : 0);
  if (Where.isArray()) {
    Arrays::Cell At = ArrayShadows.locateStore(B, Bytes, StoresOfBlock,
                                               IsClean ? cleanTaints(B) : Set);
    CallInst *Call = call(B, calls::StoreArray, At.Address, At.Phase, Size,
                          At.Alignment.value(), Flags, Set, Covered);
    if (Where.Kind == Place::Shared && !IsClean)
      SharedStores.push_back({Call, Where.Object, Set});
    return nullptr;
  }
  Value *Withheld =
      call(B, calls::Store, addressOf(B, A, Offset, Size), Size,
           Bytes.Alignment.value(), Flags, Set, Covered,
           Where.Kind == Place::Any ? ShadowPlaces.areas() : nullptr,
           unknownEvent(A.I, Where, false),
           IsClean ? nullptr : Context.Tables.storeEvents(A.I),
           IsClean ? B.getInt32(0) : originOf(B, A.I, Where));
  return IsClean ? nullptr : Withheld;
}

void ShadowMemory::cleanAfterStore(IRBuilderBase &B, const Access &A,
                                   unsigned Offset, unsigned Size, Value *Set,
                                   uint32_t Covered) {
  if (Context.Map.HasLabels)
    store(B, A, Offset, Size, Set, B.getInt32(Covered),
          AccessFlags::FenceBefore | AccessFlags::OnlyCleans);
  else
    store(B, A, Offset, Size, cleanTaints(B),
          B.CreateAnd(B.CreateNot(Set), Covered), AccessFlags::FenceBefore);
}

Value *ShadowMemory::storeValue(IRBuilderBase &B, const Access &A,
                                unsigned Size, Value *Set, Value *Data) {
  const Place &Where = placeOf(A);
  return call(B, calls::StoreValue, addressOf(B, A, 0, Size), Size,
              A.Alignment.value(), A.Flags | flagsFor(Where), Set,
              abi::lowBits(Size),
              Where.Kind == Place::Any ? ShadowPlaces.areas() : nullptr,
              unknownEvent(A.I, Where, false), Context.Tables.storeEvents(A.I),
              originOf(B, A.I, Where), Data);
}

Value *ShadowMemory::copy(IRBuilderBase &B, const Access &To,
                          const Access *From, Value *Byte, Value *Size,
                          Value *Flags, Value *Added) {
  auto AreasOf = [&](const Access *A) {
    return A && A->Where ? ShadowPlaces.areasFor(*A->Where) : nullptr;
  };
  Value *ToAreas = AreasOf(&To), *FromAreas = AreasOf(From);
  CallInst *Call =
      call(B, calls::Copy, To.Pointer, ToAreas, From ? From->Pointer : nullptr,
           FromAreas, Byte, Size, Flags, Added, Context.Tables.copyEvents(To.I),
           originOf(B, To.I, To.Where.value_or(Place{Place::Any})));
  if (To.Where && To.Where->Kind == Place::Shared)
    SharedStores.push_back({Call, To.Where->Object, B.getInt32(1)});
  return Call;
}

Value *ShadowMemory::hasHeldSecret(IRBuilderBase &B, const Place &Array) {
  assert(Array.Kind == Place::Shared && !Array.Escapes &&
         "every store to the array must be known");
  Value *&Tail = MarkedTails[Array.Object];
  if (!Tail) {
    IRBuilder<> Prologue(B.getContext());
    ShadowPlaces.placeAtEndOfPrologue(Prologue);
    Tail = Prologue.CreatePtrAdd(Array.Shadow, Array.ShadowBytes);
  }
  return B.CreateIsNotNull(
      B.CreateLoad(B.getInt32Ty(),
                   B.CreateConstGEP1_32(B.getInt32Ty(), Tail,
                                        abi::hasHeldSecretWord(Context.Map))));
}

void ShadowMemory::finish() {
  for (auto [Call, Array, Set] : SharedStores)
    if (Value *Tail = MarkedTails.lookup(Array)) {
      IRBuilder<> B(Call);
      call(B, calls::MarkArray, Tail, joinOf(B, Set));
    }
  ShadowPlaces.endPrologue();
  if (!ShadowPlaces.hasLease() && !ArrayShadows.hasNotes())
    return;
  for (ReturnInst *Exit :
       isKernel(F) ? arrangeExits(F, Context.T) : returnsOf(F)) {
    IRBuilder<> B(Exit);
    ArrayShadows.emitEpilogue(B);
    ShadowPlaces.emitEpilogue(B);
  }
}

} // namespace gputaint
