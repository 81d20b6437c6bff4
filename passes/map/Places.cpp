//===- Places.cpp - Where the shadow of each access is --------------------===//

#include "passes/map/Places.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace gputaint {

Places::Places(Function &F, Value *Areas, TrackContext &Context)
    : F(F), Context(Context), B(F.getContext()),
      Areas(Areas ? Areas : ConstantPointerNull::get(B.getPtrTy())) {
  // Look-ups are added on demand, in front of an anchor that nothing follows
  // from: the program's own first instruction gets code in front of it too.
  startPrologue(B, F);
  B.SetInsertPoint(B.Insert(new FreezeInst(B.getFalse())));
  addLocalArrays();
  if (!isKernel(F))
    return;
  Context.Library.call(B, "enter", Context.Tables.kernelRecord(F));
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

void Places::addArray(Value &Array, abi::Space Kind, Value *Extent,
                      Value *Shadow) {
  Place P{Kind,
          generic(&Array),
          Extent,
          Shadow,
          Array.getPointerAlignment(F.getDataLayout()),
          Kind == abi::Space::Shared ? Spare : nullptr};
  Known[&Array] = P;
  if (Kind == abi::Space::Shared)
    Context.Shared[{&F, &Array}] = {Shadow, Extent};
  if (!Context.Keep.pointees().escapes(Array))
    return;
  if (Kind == abi::Space::Shared)
    EscapedShared.push_back(&Array);
  static_assert(sizeof(abi::Area) == 4 * sizeof(uint64_t));
  Value *Area = generic(addSlot(ArrayType::get(B.getInt64Ty(), 4), "area"));
  for (auto [Field, Offset] : {std::pair(P.Origin, offsetof(abi::Area, Begin)),
                               std::pair(Extent, offsetof(abi::Area, Size)),
                               std::pair(Shadow, offsetof(abi::Area, Shadow)),
                               std::pair(Areas, offsetof(abi::Area, Next))})
    B.CreateStore(Field,
                  B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Area, Offset));
  Areas = Area;
}

void Places::addLocalArrays() {
  for (Instruction *I : to_vector(make_pointer_range(F.getEntryBlock()))) {
    auto *Array = dyn_cast<AllocaInst>(I);
    if (!Array || !Array->isStaticAlloca() ||
        !Context.Keep.keeps(Array, Filter::Contents))
      continue;
    auto *Size = cast<ConstantInt>(emitArraySize(B, *Array, Context.T));
    uint64_t Words = abi::wordsFor(Size->getZExtValue());
    AllocaInst *Shadow = addSlot(ArrayType::get(B.getInt32Ty(), Words),
                                 Array->getName() + ".shadow");
    B.CreateMemSet(Shadow, B.getInt8(0), Words * sizeof(uint32_t),
                   Shadow->getAlign());
    addArray(*Array, abi::Space::Local, Size, generic(Shadow));
  }
}

void Places::addSharedArrays(const Footprint &Reach) {
  struct Entry {
    GlobalVariable *Array;
    Value *Size, *FirstWord;
  };
  SmallVector<Entry> Entries;
  Value *Words = B.getInt32(0);
  for (GlobalVariable *Array : Reach.Shared) {
    if (!Context.Keep.keeps(Array, Filter::Contents)) {
      if (!Context.Keep.canBeTainted(Array, Filter::Contents))
        Context.Shared[{&F, Array}] = {};
      continue;
    }
    Value *Size = emitArraySize(B, *Array, Context.T);
    Entries.push_back({Array, Size, Words});
    Value *Rounded = B.CreateAdd(B.CreateTrunc(Size, B.getInt32Ty()),
                                 B.getInt32(abi::BytesPerWord - 1));
    Words = B.CreateAdd(Words,
                        B.CreateUDiv(Rounded, B.getInt32(abi::BytesPerWord)));
  }
  if (Entries.empty())
    return;

  Value *Shadow = nullptr;
  auto *Fixed = dyn_cast<ConstantInt>(Words);
  if (Fixed && Reach.hasRoomFor(Fixed->getZExtValue() * sizeof(uint32_t))) {
    GlobalVariable *OnChip = addSharedVariable(
        F, ArrayType::get(B.getInt32Ty(), Fixed->getZExtValue()), "shadow",
        Context.T);
    // Erasure clears it as it reads it.
    Context.Shared[{&F, OnChip}] = {};
    Shadow = generic(OnChip);
    Context.Library.call(B, "clear_shared_shadow", {Shadow, Words});
  } else {
    GlobalVariable *Borrowed = Reach.borrowable();
    Shadow = Lease = Context.Library.call(
        B, "lease_shared_shadow",
        {Words, Borrowed, emitArraySize(B, *Borrowed, Context.T)});
    LeasedWords = Words;
    Spare = Context.Library.call(B, "spare_shadow", {});
  }
  for (auto [Array, Size, FirstWord] : Entries)
    addArray(*Array, abi::Space::Shared,
             Lease ? B.CreateSelect(B.CreateIsNull(Lease), B.getInt64(0), Size)
                   : Size,
             B.CreateGEP(B.getInt32Ty(), Shadow, FirstWord));
}

Value *Places::addScope(Constant *Declaration, Declared As) {
  Value *Scope = generic(addSlot(
      ArrayType::get(B.getInt64Ty(), sizeof(abi::Scope) / sizeof(uint64_t)),
      "scope"));
  Context.Library.call(
      B, "add_scope",
      {Scope, Areas, Declaration, B.getInt1(As == Declared::Sink)});
  if (Context.Keep.declared().canLeave(As))
    Areas = Scope;
  return Scope;
}

std::optional<Place> Places::of(Value *Pointer, bool Reads) {
  Pointee From = Context.Keep.pointees().of(Pointer, F);
  Place Anywhere{abi::Space::Any, Areas, B.getInt64(0),
                 ConstantPointerNull::get(B.getPtrTy()),
                 Align(abi::BytesPerWord)};
  // Assembly takes shared addresses as integers.
  if (From.Kind == Pointee::Any && EscapedShared.size() == 1 &&
      Pointer->getType()->isPointerTy() &&
      getUnderlyingObject(Pointer, 0)->getType()->getPointerAddressSpace() ==
          Context.T.sharedSpace())
    return Known.at(EscapedShared.front());
  if (From.Kind == Pointee::Any)
    return Anywhere;
  if (From.Kind == Pointee::Global && !Known.contains(From.Object)) {
    Anywhere.Kind = abi::Space::Global;
    Anywhere.Origin = Context.Library.call(
        B, "resolve", {From.Object, Context.Tables.hint()});
    Known[From.Object] = Anywhere;
  }
  auto Found = Known.find(From.Object);
  if (Found == Known.end())
    return std::nullopt;
  if (From.Kind == Pointee::Global && Reads && Read.insert(From.Object).second)
    Context.Library.call(B, "reads",
                         {Found->second.Origin, B.getInt1(isKernel(F))});
  return Found->second;
}

void Places::emitEpilogue(IRBuilderBase &AtExit) {
  if (Lease)
    markAsInstrumentation(*Context.Library.call(AtExit, "return_shared_shadow",
                                                {Lease, LeasedWords}));
}

} // namespace gputaint
