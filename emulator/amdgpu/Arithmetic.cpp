//===- Arithmetic.cpp - AMDGPU's own arithmetic ---------------------------===//
//
// These intrinsics become plain IR. Where the hardware only approximates a
// function, such as a reciprocal, the emulator uses the host's accurate one.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"

#include <numbers>

using namespace llvm;

namespace gputaint::emu::amdgpu {
namespace {

Value *real(Lowering &L, double Number) {
  return ConstantFP::get(L.type(), Number);
}

template <Intrinsic::ID ID> Value *unary(Lowering &L) {
  return L.CreateUnaryIntrinsic(ID, L.arg(0));
}

/// Emits a sine or a cosine. The hardware takes the angle in whole turns.
template <Intrinsic::ID ID> Value *circular(Lowering &L) {
  Value *Turns = L.CreateFPExt(L.arg(0), L.getDoubleTy());
  Value *Radians = L.CreateFMul(
      Turns, ConstantFP::get(L.getDoubleTy(), 2 * std::numbers::pi));
  return L.CreateFPTrunc(L.CreateUnaryIntrinsic(ID, Radians), L.type());
}

Value *median(Lowering &L) {
  Value *Low = L.CreateMinNum(L.arg(0), L.arg(1)),
        *High = L.CreateMaxNum(L.arg(0), L.arg(1));
  return L.CreateMaxNum(Low, L.CreateMinNum(High, L.arg(2)));
}

Value *extractField(Lowering &L) {
  if (!L.type()->isIntegerTy(32))
    return L.reject();
  Value *First = L.CreateAnd(L.arg(1), 31), *Width = L.CreateAnd(L.arg(2), 31);
  Value *Unused = L.CreateAnd(L.CreateNeg(Width), 31);
  auto Down = L.Name == "sbfe" ? Instruction::AShr : Instruction::LShr;
  Value *Field = L.CreateBinOp(
      Down, L.CreateShl(L.CreateBinOp(Down, L.arg(0), First), Unused), Unused);
  return L.CreateSelect(L.CreateIsNull(Width), L.getInt32(0), Field);
}

/// Emits `perm`, in which each byte of the third operand selects a byte of the
/// result. Selectors 0 to 7 pick a byte of the other two operands, 8 to 11
/// spread a sign bit, 12 gives zeros, and all others give ones.
Value *permuteBytes(Lowering &L) {
  Value *Both = L.CreateOr(L.CreateShl(L.wide(L.arg(0)), 32), L.wide(L.arg(1)));
  Value *Result = L.getInt32(0);
  for (unsigned Shift = 0; Shift < 32; Shift += 8) {
    Value *Selector = L.wide(L.CreateAnd(L.CreateLShr(L.arg(2), Shift), 0xff));
    auto Below = [&](uint64_t Limit) {
      return L.CreateICmpULT(Selector, L.getInt64(Limit));
    };
    Value *Byte = L.CreateLShr(Both, L.CreateShl(L.CreateAnd(Selector, 7), 3));
    Value *Sign = L.CreateLShr(
        Both, L.CreateOr(L.CreateShl(L.CreateAnd(Selector, 3), 4), 15));
    Value *Fill = L.CreateSelect(Below(12), L.CreateTrunc(Sign, L.getInt1Ty()),
                                 L.CreateNot(Below(13)));
    Byte = L.CreateSelect(Below(8), L.CreateTrunc(Byte, L.getInt8Ty()),
                          L.CreateSExt(Fill, L.getInt8Ty()));
    Result = L.CreateOr(Result,
                        L.CreateShl(L.CreateZExt(Byte, L.getInt32Ty()), Shift));
  }
  return Result;
}

Value *multiply24(Lowering &L) {
  auto Factor = [&](unsigned Index) {
    return L.CreateIntCast(L.CreateTrunc(L.arg(Index), L.getIntNTy(24)),
                           L.getInt64Ty(), L.Name.ends_with("i24"));
  };
  Value *Product = L.CreateMul(Factor(0), Factor(1));
  return L.CreateTrunc(
      L.CreateLShr(Product, L.Name.starts_with("mulhi") ? 32 : 0), L.type());
}

/// Emits a dot product of packed integers. In `sudot`, each factor follows an
/// operand that says whether it is signed.
Value *integerDot(Lowering &L) {
  unsigned Count = L.Name.back() - '0', Mixed = L.Name.starts_with("su");
  bool Signed = L.Name.front() == 's';
  auto Parts = [&](unsigned Index) {
    Value *Packed =
        L.CreateBitCast(L.arg((Index << Mixed) + Mixed),
                        FixedVectorType::get(L.getIntNTy(32 / Count), Count));
    return L.CreateIntCast(Packed, FixedVectorType::get(L.getInt64Ty(), Count),
                           Mixed ? L.immediate(2 * Index) : Signed);
  };
  unsigned Addend = 2 << Mixed;
  Value *Sum =
      L.CreateAdd(L.CreateAddReduce(L.CreateMul(Parts(0), Parts(1))),
                  L.CreateIntCast(L.arg(Addend), L.getInt64Ty(), Signed));
  if (L.immediate(Addend + 1))
    Sum = L.CreateBinaryIntrinsic(
        Intrinsic::smax, L.getInt64(Signed ? INT32_MIN : 0L),
        L.CreateBinaryIntrinsic(Intrinsic::smin, Sum,
                                L.getInt64(Signed ? INT32_MAX : UINT32_MAX)));
  return L.CreateTrunc(Sum, L.type());
}

Value *halfDot(Lowering &L) {
  if (L.immediate(3))
    return L.reject();
  Type *Wide = FixedVectorType::get(L.getFloatTy(), 2);
  return L.CreateFAddReduce(L.arg(2),
                            L.CreateFMul(L.CreateFPExt(L.arg(0), Wide),
                                         L.CreateFPExt(L.arg(1), Wide)));
}

const Rule Table[] = {
    {"rcp", [](Lowering &L) { return L.CreateFDiv(real(L, 1), L.arg(0)); }},
    {"rsq",
     [](Lowering &L) {
       return L.CreateFDiv(real(L, 1), unary<Intrinsic::sqrt>(L));
     }},
    {"sqrt", unary<Intrinsic::sqrt>},
    {"exp2", unary<Intrinsic::exp2>},
    {"log", unary<Intrinsic::log2>},
    {"sin", circular<Intrinsic::sin>},
    {"cos", circular<Intrinsic::cos>},
    {"trig.preop",
     [](Lowering &L) -> Value * {
       return L.callBuiltin("trig_preop", L.type(), {L.arg(0), L.arg(1)});
     }},
    {"fmed3", median},
    {"class",
     [](Lowering &L) {
       return isa<ConstantInt>(L.arg(1))
                  ? L.createIsFPClass(L.arg(0), L.immediate(1) & fcAllFlags)
                  : L.reject();
     }},
    {"ubfe sbfe", extractField},
    {"alignbyte",
     [](Lowering &L) -> Value * {
       return L.CreateIntrinsic(Intrinsic::fshr, L.type(),
                                {L.arg(0), L.arg(1), L.CreateShl(L.arg(2), 3)});
     }},
    {"perm", permuteBytes},
    {"mul.i24 mul.u24 mulhi.i24 mulhi.u24", multiply24},
    {"sdot2 udot2 sdot4 udot4 sudot4 sdot8 udot8 sudot8", integerDot},
    {"fdot2", halfDot},
};

} // namespace

ArrayRef<Rule> arithmeticRules() { return Table; }

} // namespace gputaint::emu::amdgpu
