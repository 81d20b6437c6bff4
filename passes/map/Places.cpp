//===- Places.cpp - Where the shadow of each access is --------------------===//

#include "passes/map/Places.h"

#include "passes/prepare/Additions.h"
#include "passes/support/DeviceCalls.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace gputaint {

namespace {

constexpr Align WordAlign = Align::Of<uint32_t>(),
                ShadowAlign = Align::Constant<abi::ShadowAlignment>();

} // namespace

Places::Places(Function &F, Value *Areas, MapContext &Context)
    : F(F), Context(Context), B(F.getContext()), Areas(Areas) {
  // Prologue code is emitted lazily, before a placeholder. The first real
  // instruction cannot serve: its own instrumentation also goes before it, and
  // must follow the prologue.
  startPrologue(B, F);
  B.SetInsertPoint(B.Insert(new FreezeInst(B.getFalse())));
  addLocalArrays();
  if (isKernel(F))
    addSharedArrays(Context.Footprints.at(&F));
}

Value *Places::generic(Value *Pointer) {
  return B.CreateAddrSpaceCast(Pointer, B.getPtrTy());
}

AllocaInst *Places::addSlot(Type *Ty, const Twine &Name) {
  AllocaInst *Slot =
      IRBuilder<>(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
          .CreateAlloca(Ty, nullptr, Name);
  markAsInstrumentation(*Slot);
  return Slot;
}

/// Emits what abi::shadowBytesFor() computes, for a size that may be known only
/// at run time.
Value *Places::shadowBytesFor(Value *Extent) {
  uint32_t Covered =
      abi::ShadowAlignment * abi::bytesPerShadowByte(Context.Map);
  return B.CreateMul(B.CreateUDiv(B.CreateAdd(Extent, B.getInt32(Covered - 1)),
                                  B.getInt32(Covered)),
                     B.getInt32(abi::ShadowAlignment));
}

Value *Places::addArea(const Place &Array, Value *Next) {
  static_assert(sizeof(abi::Area) == 4 * sizeof(uint64_t));
  Value *Area = generic(addSlot(ArrayType::get(B.getInt64Ty(), 4), "area"));
  auto Fill = [&](size_t Offset, Value *Field) {
    B.CreateStore(Field,
                  B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Area, Offset));
  };
  Fill(offsetof(abi::Area, Begin), generic(Array.Object));
  Fill(offsetof(abi::Area, Size), B.CreateZExt(Array.Extent, B.getInt64Ty()));
  Fill(offsetof(abi::Area, Shadow), Array.Shadow);
  Fill(offsetof(abi::Area, Next),
       Next ? Next : ConstantPointerNull::get(B.getPtrTy()));
  return Area;
}

void Places::addArray(Place Array) {
  Array.Escapes = Context.ValueFilter.pointees().escapes(*Array.Object);
  KnownArrays.try_emplace(Array.Object, Array);
  if (!Array.Escapes)
    return;
  if (Array.Kind == Place::Shared)
    EscapedShared.push_back(Array.Object);
  // The device runtime assumes that an area starts at a whole word. Only
  // another file's array, which cannot be realigned here, may not. It is left
  // out of the chain, so an untraced access to it is reported.
  if (Array.Object->getPointerAlignment(F.getDataLayout()) >= WordAlign)
    Areas = addArea(Array, Areas);
}

Value *Places::areasFor(const Place &Where) {
  if (!Where.isArray())
    return Areas;
  Value *&Area = LoneAreas[Where.Object];
  return Area ? Area : Area = addArea(Where, nullptr);
}

void Places::addLocalArrays() {
  for (Instruction *I : to_vector(make_pointer_range(F.getEntryBlock()))) {
    auto *Array = dyn_cast<AllocaInst>(I);
    if (!Array || !Array->isStaticAlloca() ||
        !Context.ValueFilter.keeps(Array, Filter::Contents))
      continue;
    Array->setAlignment(std::max(Array->getAlign(), WordAlign));
    uint64_t Size =
        cast<ConstantInt>(emitArraySize(B, *Array, Context.T))->getZExtValue();
    uint64_t Bytes = abi::shadowBytesFor(Context.Map, Size);
    AllocaInst *Shadow = addSlot(
        ArrayType::get(B.getInt8Ty(), Bytes + abi::tailBytes(Context.Map)),
        Array->getName() + ".shadow");
    Shadow->setAlignment(ShadowAlign);
    Value *Unwritten =
        Context.ValueFilter.mayBeReadUnwritten(*Array)
            ? B.CreateTrunc(call(B, calls::StaleTaint), B.getInt8Ty())
            : B.getInt8(0);
    B.CreateMemSet(Shadow, Unwritten, Bytes, ShadowAlign);
    addArray({Place::Local, Array, B.getInt32(Size), generic(Shadow),
              B.getInt32(Bytes)});
  }
}

void Places::addSharedArrays(const Footprint &KernelFootprint) {
  auto Describe = [&](Value *Array, Value *Shadow, Value *Bytes) {
    if (Context.FullyTracked.contains(&F))
      call(B, calls::DescribeShared, Array, Shadow, Bytes);
  };
  Value *Zero = B.getInt32(0), *Tail = B.getInt32(abi::tailBytes(Context.Map)),
        *Total = Zero;
  // Until the shadows have an address, Place::Shadow holds each one's offset.
  SmallVector<Place> Arrays;
  for (GlobalVariable *Array : KernelFootprint.Shared) {
    if (!Context.ValueFilter.canBeTainted(Array, Filter::Contents))
      Describe(Array, nullptr, Zero);
    if (!Context.ValueFilter.keeps(Array, Filter::Contents))
      continue;
    if (!Array->isDeclaration() || isDynamicShared(*Array))
      Array->setAlignment(
          std::max(Array->getPointerAlignment(F.getDataLayout()), WordAlign));
    Value *Size =
        B.CreateTrunc(emitArraySize(B, *Array, Context.T), B.getInt32Ty());
    Arrays.push_back({Place::Shared, Array, Size, Total, shadowBytesFor(Size)});
    Total = B.CreateAdd(Total, B.CreateAdd(Arrays.back().ShadowBytes, Tail));
  }
  if (Arrays.empty())
    return;

  Value *First = nullptr;
  auto *Fixed = dyn_cast<ConstantInt>(Total);
  if (Fixed &&
      KernelFootprint.hasRoomFor(Fixed->getZExtValue() + ShadowAlign.value())) {
    GlobalVariable *OnChip = addSharedVariable(
        F, ArrayType::get(B.getInt8Ty(), Fixed->getZExtValue()), "shadow",
        Context.T);
    OnChip->setAlignment(ShadowAlign);
    // The shadow is a shared variable too. Erasure clears it while reading it,
    // so it is described as one that needs no wipe.
    Describe(OnChip, nullptr, Zero);
    First = generic(OnChip);
    call(B, calls::ClearSharedShadow, First, Total);
  } else {
    GlobalVariable *Borrowed = KernelFootprint.borrowable();
    First = Lease = call(B, calls::LeaseSharedShadow, Total, Borrowed,
                         emitArraySize(B, *Borrowed, Context.T));
    LeasedBytes = Total;
  }
  for (Place &Array : Arrays) {
    Array.Shadow =
        B.CreatePtrAdd(First, B.CreateZExt(Array.Shadow, B.getInt64Ty()));
    Value *WithTail = B.CreateAdd(Array.ShadowBytes, Tail);
    if (Lease) {
      Value *Failed = B.CreateIsNull(Lease);
      Array.Shadow =
          B.CreateSelect(Failed, call(B, calls::SpareShadow), Array.Shadow);
      for (Value **Size : {&Array.Extent, &Array.ShadowBytes, &WithTail})
        *Size = B.CreateSelect(Failed, Zero, *Size);
    }
    if (Context.ValueFilter.canBeTainted(Array.Object, Filter::Contents))
      Describe(Array.Object, Array.Shadow, WithTail);
    addArray(Array);
  }
}

Value *Places::addScope(Declared As) {
  Value *Scope = generic(addSlot(
      ArrayType::get(B.getInt64Ty(), sizeof(abi::Scope) / sizeof(uint64_t)),
      "scope"));
  call(B, calls::AddScope, Scope, Areas, As == Declared::Sink);
  if (Context.ValueFilter.declared().canLeave(As))
    Areas = Scope;
  return Scope;
}

std::optional<Place> Places::of(Value *Pointer) const {
  Pointee From = Context.ValueFilter.pointees().of(Pointer, F);
  if (From.Kind == Pointee::Global)
    return Place{Place::Global, From.Object};
  if (From.Kind != Pointee::Any) {
    auto Found = KnownArrays.find(From.Object);
    return Found == KnownArrays.end() ? std::nullopt
                                      : std::optional(Found->second);
  }
  unsigned Space =
      getUnderlyingObject(Pointer, 0)->getType()->getPointerAddressSpace();
  // Inline assembly takes shared addresses as integers, which cannot be traced.
  // If only one shared array escapes, the pointer must lead into that.
  if (Space == Context.T.sharedSpace() && EscapedShared.size() == 1)
    return KnownArrays.at(EscapedShared.front());
  bool IsGlobal = Space == Context.T.globalSpace() ||
                  (Space != Context.T.sharedSpace() &&
                   !(Context.ModuleFlags & abi::AccessFlags::MayBeOnChip));
  return Place{IsGlobal ? Place::Global : Place::Any};
}

void Places::emitEpilogue(IRBuilderBase &AtExit) {
  if (Lease)
    markAsInstrumentation(
        *call(AtExit, calls::ReturnSharedShadow, Lease, LeasedBytes));
}

} // namespace gputaint
