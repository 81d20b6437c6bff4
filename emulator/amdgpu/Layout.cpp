//===- Layout.cpp - Keeps AMDGPU's data layout on the host ----------------===//
//
// On AMDGPU, shared and private pointers have 32 bits, and buffer descriptors
// have 128. On the host every pointer has 64, so changing the data layout would
// move the fields of structures that the host program shares. This step first
// makes all that depends on the layout explicit: it computes addresses in
// bytes, and loads and stores such pointers as integers. In a register, a
// narrow pointer then has 64 bits, of which the upper half is ignored.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint::emu::amdgpu {
namespace {

bool pointsInto(Type *Ty, std::initializer_list<unsigned> Spaces) {
  return Ty->isPtrOrPtrVectorTy() &&
         is_contained(Spaces, Ty->getPointerAddressSpace());
}

bool isNarrow(Type *Ty) { return pointsInto(Ty, {SharedSpace, PrivateSpace}); }

bool changesInMemory(Type *Ty) {
  return Ty->isAggregateType() || isNarrow(Ty) ||
         pointsInto(Ty, {DescriptorSpace});
}

/// Turns the constant expressions that \p I uses into instructions, because
/// their value depends on the data layout, or on the running thread.
void expandConstants(Instruction &I) {
  for (Use &U : I.operands()) {
    auto *Expression = dyn_cast<ConstantExpr>(U.get());
    if (!Expression || (Expression->getOpcode() == Instruction::IntToPtr &&
                        isa<ConstantInt>(Expression->getOperand(0))))
      continue;
    auto *Phi = dyn_cast<PHINode>(&I);
    Instruction *Expanded = Expression->getAsInstruction();
    Expanded->insertBefore(
        (Phi ? Phi->getIncomingBlock(U)->getTerminator() : &I)->getIterator());
    if (Phi)
      Phi->setIncomingValueForBlock(Phi->getIncomingBlock(U), Expanded);
    else
      U.set(Expanded);
    expandConstants(*Expanded);
  }
}

class LayoutLowering : public Emitter {
public:
  explicit LayoutLowering(Instruction &I)
      : Emitter(&I), I(I), DL(I.getDataLayout()) {}

  /// Emits the instruction's replacement and returns it, or returns null if the
  /// instruction can stay. A store has no value, so for a store that has been
  /// replaced, the result is the old store.
  Value *replacement() {
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && changesInMemory(I.getType()))
      return load(I.getType(), Load->getPointerOperand(), Load->getAlign());
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && changesInMemory(I.getAccessType())) {
      store(Store->getValueOperand(), Store->getPointerOperand(),
            Store->getAlign());
      return &I;
    }
    if (isa<GetElementPtrInst>(I))
      return offset(I.getOperand(0), emitGEPOffset(this, DL, &I, true));
    if (isa<PtrToIntInst, PtrToAddrInst>(I) &&
        changesInMemory(I.getOperand(0)->getType()))
      return CreateZExtOrTrunc(bits(I.getOperand(0)), I.getType());
    if (isa<IntToPtrInst>(I) && pointsInto(I.getType(), {DescriptorSpace}))
      return pointer(CreateZExtOrTrunc(I.getOperand(0), getInt128Ty()),
                     I.getType());
    if (auto *Test = dyn_cast<ICmpInst>(&I);
        Test && isNarrow(I.getOperand(0)->getType()))
      return CreateICmp(Test->getPredicate(), bits(I.getOperand(0)),
                        bits(I.getOperand(1)));
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::ptrmask &&
        isNarrow(I.getType()))
      return pointer(CreateAnd(bits(I.getOperand(0)), I.getOperand(1)),
                     I.getType());
    return nullptr;
  }

private:
  Value *bits(Value *Pointer) {
    return isNarrow(Pointer->getType())
               ? CreatePtrToInt(
                     Pointer, Pointer->getType()->getWithNewType(getInt32Ty()))
               : descriptorBits(*this, Pointer);
  }

  Value *pointer(Value *Bits, Type *Ty) {
    return isNarrow(Ty) ? CreateIntToPtr(Bits, Ty)
                        : descriptorPointer(*this, Bits);
  }

  Value *offset(Value *Pointer, Value *Bytes) {
    return CreatePtrAdd(
        Pointer,
        CreateSExt(Bytes, Bytes->getType()->getWithNewType(getInt64Ty())));
  }

  /// Calls \p Visit with the index, the address and the alignment of each
  /// member of the aggregate of type \p Ty at \p Pointer.
  template <typename Fn>
  void forEachMember(Type *Ty, Value *Pointer, Align A, Fn Visit) {
    auto *Record = dyn_cast<StructType>(Ty);
    for (unsigned Index : seq<unsigned>(Record ? Record->getNumElements()
                                               : Ty->getArrayNumElements())) {
      uint64_t At =
          Record ? DL.getStructLayout(Record)->getElementOffset(Index)
                 : Index * DL.getTypeAllocSize(Ty->getArrayElementType());
      Visit(Index, offset(Pointer, getInt64(At)), commonAlignment(A, At));
    }
  }

  template <typename Access> Access *likeOriginal(Access *New) {
    New->setVolatile(I.isVolatile());
    New->setAtomic(cast<Access>(I).getOrdering());
    return New;
  }

  Value *load(Type *Ty, Value *From, Align A) {
    if (!changesInMemory(Ty))
      return likeOriginal(CreateAlignedLoad(Ty, From, A));
    if (!Ty->isAggregateType())
      return pointer(load(DL.getIntPtrType(Ty), From, A), Ty);
    Value *Whole = PoisonValue::get(Ty);
    forEachMember(Ty, From, A, [&](unsigned Index, Value *At, Align AtAlign) {
      Whole = CreateInsertValue(
          Whole, load(ExtractValueInst::getIndexedType(Ty, Index), At, AtAlign),
          Index);
    });
    return Whole;
  }

  void store(Value *V, Value *To, Align A) {
    if (!changesInMemory(V->getType()))
      likeOriginal(CreateAlignedStore(V, To, A));
    else if (!V->getType()->isAggregateType())
      store(bits(V), To, A);
    else
      forEachMember(V->getType(), To, A,
                    [&](unsigned Index, Value *At, Align AtAlign) {
                      store(CreateExtractValue(V, Index), At, AtAlign);
                    });
  }

  Instruction &I;
  const DataLayout &DL;
};

bool isSupported(const Instruction &I) {
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) &&
      changesInMemory(I.getAccessType()))
    return false;
  Type *Ty = I.getType();
  return !Ty->isPtrOrPtrVectorTy() ||
         pointsInto(Ty, {0, 1, SharedSpace, ConstantSpace, PrivateSpace,
                         DescriptorSpace});
}

} // namespace

Error lowerLayout(Function &F) {
  for (Instruction &I : instructions(F))
    expandConstants(I);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isSupported(I))
      return createStringError(Twine("unsupported address space in '") +
                               I.getOpcodeName() + "'");
    Value *New =
        I.hasMetadata(NativeAccess) ? nullptr : LayoutLowering(I).replacement();
    if (New && New != &I)
      I.replaceAllUsesWith(New);
    if (New)
      I.eraseFromParent();
  }
  return Error::success();
}

} // namespace gputaint::emu::amdgpu
