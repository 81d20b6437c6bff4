//===- Buffers.cpp - Accesses through buffer descriptors ------------------===//
//
// AMD's buffer instructions address memory through a descriptor of 128 bits,
// which holds a base address and a size. The hardware checks each access
// against that size: a load outside the buffer gives zero, and a store is
// dropped. Only raw buffers are supported, which have no stride or swizzle.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gputaint::emu::amdgpu {
namespace {

class Buffer {
public:
  /// Decodes the descriptor in operand \p Operand of the call, and the two
  /// offsets in the operands after it.
  Buffer(Lowering &L, unsigned Operand)
      : L(L), Offset(L.wide(L.arg(Operand + 1))) {
    Value *Bits = L.arg(Operand)->getType()->isPointerTy()
                      ? descriptorBits(L, L.arg(Operand))
                      : L.CreateBitCast(L.arg(Operand), L.getInt128Ty());
    auto Field = [&](unsigned First, unsigned Size) {
      return L.wide(
          L.CreateTrunc(L.CreateLShr(Bits, First), L.getIntNTy(Size)));
    };
    // Refuse a descriptor that has a stride, a swizzle, or the flag that adds
    // the lane's index.
    L.require(L.CreateIsNull(L.CreateOr(Field(48, 16), Field(119, 1))),
              "bad_descriptor");
    Base = L.CreateAdd(Field(0, 48), L.wide(L.arg(Operand + 2)));
    Limit = Field(64, 32);
  }

  Value *holds(unsigned At, unsigned Size) const {
    return L.CreateICmpULE(L.CreateAdd(Offset, L.getInt64(At + Size)), Limit);
  }

  Value *pointer(unsigned At, unsigned Size) const {
    Value *Address = L.CreateAdd(L.CreateAdd(Base, Offset), L.getInt64(At));
    return L.CreateIntToPtr(
        L.CreateSelect(holds(At, Size), Address,
                       L.blockAddress(offsetof(BlockState, Discarded))),
        L.getPtrTy());
  }

  Value *orZero(Value *Loaded, unsigned At, unsigned Size) const {
    return L.CreateSelect(holds(At, Size), Loaded,
                          Constant::getNullValue(Loaded->getType()));
  }

private:
  Lowering &L;
  Value *Offset, *Base, *Limit;
};

unsigned sizeOf(Lowering &L, Type *Ty) {
  return L.Call.getDataLayout().getTypeStoreSize(Ty);
}

/// Emits a load. As in the hardware, each word is checked against the size.
Value *load(Lowering &L) {
  Buffer From(L, 0);
  unsigned Size = sizeOf(L, L.type());
  Value *Result = L.getIntN(8 * Size, 0);
  for (unsigned At = 0; At < Size; At += 4) {
    unsigned Part = std::min(Size - At, 4U);
    Value *Word =
        From.orZero(L.CreateAlignedLoad(L.getIntNTy(8 * Part),
                                        From.pointer(At, Part), Align(1)),
                    At, Part);
    Result =
        L.CreateOr(Result, L.CreateShl(L.CreateZExt(Word, Result->getType()),
                                       uint64_t(8) * At));
  }
  return L.CreateBitOrPointerCast(Result, L.type());
}

Value *store(Lowering &L) {
  Buffer To(L, 1);
  unsigned Size = sizeOf(L, L.arg(0)->getType());
  Value *Data = L.CreateBitOrPointerCast(L.arg(0), L.getIntNTy(8 * Size));
  for (unsigned At = 0; At < Size; At += 4) {
    unsigned Part = std::min(Size - At, 4U);
    L.CreateAlignedStore(L.CreateTrunc(L.CreateLShr(Data, uint64_t(8) * At),
                                       L.getIntNTy(8 * Part)),
                         To.pointer(At, Part), Align(1));
  }
  return nullptr;
}

Value *atomic(Lowering &L) {
  using RMW = AtomicRMWInst;
  RMW::BinOp Op = StringSwitch<RMW::BinOp>(L.Name.rsplit('.').second)
                      .Case("add", RMW::Add)
                      .Case("sub", RMW::Sub)
                      .Case("and", RMW::And)
                      .Case("or", RMW::Or)
                      .Case("xor", RMW::Xor)
                      .Case("swap", RMW::Xchg)
                      .Case("smin", RMW::Min)
                      .Case("smax", RMW::Max)
                      .Case("umin", RMW::UMin)
                      .Case("umax", RMW::UMax)
                      .Case("fadd", RMW::FAdd)
                      .Case("fmin", RMW::FMin)
                      .Case("fmax", RMW::FMax)
                      .Default(RMW::BAD_BINOP);
  if (Op == RMW::BAD_BINOP)
    return L.reject();
  Buffer In(L, 1);
  unsigned Size = sizeOf(L, L.type());
  return In.orZero(L.CreateAtomicRMW(Op, In.pointer(0, Size), L.arg(0),
                                     Align(Size), AtomicOrdering::Monotonic),
                   0, Size);
}

Value *makeDescriptor(Lowering &L) {
  if (L.type()->getPointerAddressSpace() != DescriptorSpace)
    return L.reject();
  auto Field = [&](Value *V, unsigned First, unsigned Size) {
    return L.CreateShl(
        L.CreateZExt(L.CreateTrunc(V, L.getIntNTy(Size)), L.getInt128Ty()),
        First);
  };
  return descriptorPointer(
      L, L.CreateOr({Field(L.CreatePtrToInt(L.arg(0), L.getInt64Ty()), 0, 48),
                     Field(L.arg(1), 48, 16), Field(L.arg(2), 64, 32),
                     Field(L.arg(3), 96, 32)}));
}

const Rule Table[] = {
    {"make.buffer.rsrc", makeDescriptor},
    {"raw.buffer.load raw.ptr.buffer.load", load},
    {"raw.buffer.store raw.ptr.buffer.store", store},
    {"raw.buffer.atomic. raw.ptr.buffer.atomic.", atomic},
};

} // namespace

ArrayRef<Rule> bufferRules() { return Table; }

Value *descriptorBits(Emitter &E, Value *Pointer) {
  return E.native(E.CreateAlignedLoad(E.getInt128Ty(), Pointer, Align(8)));
}

Value *descriptorPointer(Emitter &E, Value *Bits) {
  return E.callBuiltin("descriptor", E.getPtrTy(DescriptorSpace),
                       {E.CreateTrunc(Bits, E.getInt64Ty()),
                        E.CreateTrunc(E.CreateLShr(Bits, 64), E.getInt64Ty())});
}

} // namespace gputaint::emu::amdgpu
