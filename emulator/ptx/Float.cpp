//===- Float.cpp - PTX's floating-point instructions ----------------------===//
//
// Approximate instructions give the host library's result, which is within
// their error bounds but need not match a card's last bits.
//
// In this file a "lane" is one element of a packed type such as `f16x2`, and
// not a thread of a warp.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

StringRef name(Translator &T) { return T.statement().Opcode; }

Format formatOf(ptx::Type Ty) {
  if (!Ty.isFloat())
    return Ty.isSigned() ? Format::Signed : Format::Unsigned;
  if (Ty.LaneBits == 16)
    return Ty.Kind == ptx::Type::BFloat ? Format::BFloat : Format::Half;
  return Ty.LaneBits == 32 ? Format::Single : Format::Double;
}

Rounding rounding(Translator &T) {
  if (T.has("rm"))
    return Rounding::Down;
  if (T.has("rp"))
    return Rounding::Up;
  return T.has("rz") ? Rounding::Zero : Rounding::Nearest;
}

Value *real(Value *Like, double Number) {
  return ConstantFP::get(Like->getType(), Number);
}

/// Returns the \p Bits of one number, with a denormal flushed to zero if the
/// statement has `.ftz`.
Value *flush(Translator &T, Value *Bits, ptx::Type Ty) {
  Format F = formatOf(Ty);
  if (!T.has("ftz") || F == Format::Double)
    return Bits;
  uint64_t Sign = uint64_t(1) << (Ty.LaneBits - 1);
  uint64_t Exponent =
      F == Format::Half ? 0x7c00 : (Sign - 1) & ~((Sign >> 8) - 1);
  return T.CreateSelect(T.CreateIsNull(T.CreateAnd(Bits, Exponent)),
                        T.CreateAnd(Bits, Sign), Bits);
}

/// Returns one lane of operand \p Index, as a float or a double.
Value *readLane(Translator &T, unsigned Index, ptx::Type Ty, uint64_t Lane) {
  if (!Ty.isFloat() || Ty.LaneBits < 16 || Ty.LaneBits > 64) {
    T.reject();
    return ConstantFP::getZero(T.getFloatTy());
  }
  Value *Bits =
      T.CreateTrunc(T.CreateLShr(T.read(Index, Ty), Lane * Ty.LaneBits),
                    T.getIntNTy(Ty.LaneBits));
  Bits = flush(T, Bits, Ty);
  switch (formatOf(Ty)) {
  case Format::Half:
    return T.CreateFPExt(T.CreateBitCast(Bits, T.getHalfTy()), T.getFloatTy());
  case Format::BFloat:
    return T.CreateBitCast(T.CreateShl(T.CreateZExt(Bits, T.getInt32Ty()), 16),
                           T.getFloatTy());
  case Format::Single:
    return T.CreateBitCast(Bits, T.getFloatTy());
  default:
    return T.CreateBitCast(Bits, T.getDoubleTy());
  }
}

Value *convertBits(Translator &T, Value *Bits, Format From, ptx::Type To) {
  Value *Converted = T.callBuiltin(
      "convert", T.getInt64Ty(),
      {T.getInt32(uint32_t(formatOf(To))), T.getInt32(uint32_t(From)),
       T.getInt32(uint32_t(rounding(T))),
       T.CreateIntCast(Bits, T.getInt64Ty(), From == Format::Signed)});
  return T.CreateZExtOrTrunc(Converted, T.getIntNTy(To.LaneBits));
}

/// Applies the statement's clamps and rounding to \p V, and returns it as the
/// bits of one lane of \p To.
Value *finishLane(Translator &T, Value *V, ptx::Type To) {
  if (T.has("sat")) {
    V = T.CreateSelect(T.CreateFCmpOGT(V, real(V, 0)), V, real(V, 0));
    V = T.CreateSelect(T.CreateFCmpOLT(V, real(V, 1)), V, real(V, 1));
  }
  if (T.has("relu"))
    V = T.CreateSelect(T.CreateFCmpOLT(V, real(V, 0)), real(V, 0), V);
  unsigned FromBits = V->getType()->getPrimitiveSizeInBits();
  Format Wanted = formatOf(To);
  bool OneStep = Wanted != Format::BFloat && 2 * To.LaneBits == FromBits;
  Value *Bits = nullptr;
  if (To.LaneBits >= FromBits ||
      (OneStep && rounding(T) == Rounding::Nearest)) {
    Type *Narrow = Wanted == Format::Half ? T.getHalfTy() : T.getFloatTy();
    V = T.CreateFPCast(V, Wanted == Format::Double ? T.getDoubleTy() : Narrow);
    Bits = T.CreateBitCast(V, T.getIntNTy(V->getType()->getScalarSizeInBits()));
  } else {
    Bits = convertBits(T, T.CreateBitCast(V, T.getIntNTy(FromBits)),
                       FromBits == 32 ? Format::Single : Format::Double, To);
  }
  return flush(T, Bits, To);
}

void writeLanes(Translator &T, ptx::Type To,
                function_ref<Value *(unsigned Lane)> Compute) {
  Value *Result = T.getIntN(To.bits(), 0);
  for (uint64_t Lane = 0; Lane < To.Lanes; ++Lane) {
    Value *Bits = T.CreateZExtOrTrunc(finishLane(T, Compute(Lane), To),
                                      Result->getType());
    Result = T.CreateOr(Result, T.CreateShl(Bits, Lane * To.LaneBits));
  }
  T.result(Result);
}

using LaneFn = Value *(Translator &T, ArrayRef<Value *> In);

template <unsigned Inputs, LaneFn Compute> void lanewise(Translator &T) {
  if (T.operandCount() != Inputs + 1)
    return T.reject();
  writeLanes(T, T.type(), [&](unsigned Lane) {
    SmallVector<Value *, 3> In;
    for (unsigned I = 1; I <= Inputs; ++I)
      In.push_back(readLane(T, I, T.type(), Lane));
    return Compute(T, In);
  });
}

Value *rounded(Translator &T, RoundedOp Op, Value *A, Value *B, Value *C) {
  if (rounding(T) != Rounding::Nearest)
    return T.callBuiltin(
        A->getType()->isFloatTy() ? "rounded.f32" : "rounded.f64", A->getType(),
        {T.getInt32(uint32_t(Op)), T.getInt32(uint32_t(rounding(T))), A, B, C});
  switch (Op) {
  case RoundedOp::Add:
    return T.CreateFAdd(A, B);
  case RoundedOp::Mul:
    return T.CreateFMul(A, B);
  case RoundedOp::Fma:
    return T.CreateFMA(A, B, C);
  case RoundedOp::Div:
    return T.CreateFDiv(A, B);
  case RoundedOp::Sqrt:
    return T.CreateUnaryIntrinsic(Intrinsic::sqrt, A);
  }
  llvm_unreachable("unknown operation");
}

Value *arithmetic(Translator &T, ArrayRef<Value *> In) {
  auto Op = StringSwitch<RoundedOp>(name(T))
                .Case("mul", RoundedOp::Mul)
                .Case("div", RoundedOp::Div)
                .Default(RoundedOp::Add);
  Value *B = name(T) == "sub" ? T.CreateFNeg(In[1]) : In[1];
  return rounded(T, Op, In[0], B, B);
}

Value *fusedMultiplyAdd(Translator &T, ArrayRef<Value *> In) {
  // A 16-bit result is computed in double precision. Going through a float
  // would round it twice.
  Type *Wide = T.type().LaneBits == 16 ? T.getDoubleTy() : In[0]->getType();
  return rounded(T, RoundedOp::Fma, T.CreateFPExt(In[0], Wide),
                 T.CreateFPExt(In[1], Wide), T.CreateFPExt(In[2], Wide));
}

Value *rootOrReciprocal(Translator &T, ArrayRef<Value *> In) {
  Value *V = In[0];
  if (name(T) != "rcp")
    V = rounded(T, RoundedOp::Sqrt, V, V, V);
  return name(T) == "sqrt" ? V : rounded(T, RoundedOp::Div, real(V, 1), V, V);
}

Value *unary(Translator &T, ArrayRef<Value *> In) {
  if (name(T) == "neg")
    return T.CreateFNeg(In[0]);
  return T.CreateUnaryIntrinsic(StringSwitch<Intrinsic::ID>(name(T))
                                    .Case("ex2", Intrinsic::exp2)
                                    .Case("lg2", Intrinsic::log2)
                                    .Case("sin", Intrinsic::sin)
                                    .Case("cos", Intrinsic::cos)
                                    .Case("tanh", Intrinsic::tanh)
                                    .Default(Intrinsic::fabs),
                                In[0]);
}

Value *minOrMax(Translator &T, ArrayRef<Value *> In) {
  Intrinsic::ID Ids[2][2] = {{Intrinsic::minimumnum, Intrinsic::minimum},
                             {Intrinsic::maximumnum, Intrinsic::maximum}};
  return T.CreateBinaryIntrinsic(Ids[name(T) == "max"][T.has("NaN")], In[0],
                                 In[1]);
}

Value *copySign(Translator &T, ArrayRef<Value *> In) {
  return T.CreateCopySign(In[1], In[0]);
}

void setOnComparison(Translator &T) {
  // These are in the order of FCmpInst's predicates, starting at FCMP_OEQ.
  static constexpr StringLiteral Relations[] = {
      "eq",  "gt",  "ge",  "lt",  "le",  "ne",  "num",
      "nan", "equ", "gtu", "geu", "ltu", "leu", "neu"};
  const auto *Found = find_if(Relations, [&](StringRef R) { return T.has(R); });
  if (Found == std::end(Relations))
    return T.reject();
  auto Relation = CmpInst::Predicate(CmpInst::FCMP_OEQ + (Found - Relations));
  ptx::Type From = T.type(name(T) == "set");
  SmallVector<Value *, 2> Holds;
  for (unsigned Lane = 0; Lane < From.Lanes; ++Lane)
    Holds.push_back(T.CreateFCmp(Relation, readLane(T, 1, From, Lane),
                                 readLane(T, 2, From, Lane)));
  writeComparison(T, Holds);
}

Value *roundToIntegral(Translator &T, Value *V) {
  static constexpr std::pair<StringLiteral, Intrinsic::ID> Modes[] = {
      {"rni", Intrinsic::roundeven},
      {"rzi", Intrinsic::trunc},
      {"rmi", Intrinsic::floor},
      {"rpi", Intrinsic::ceil}};
  for (auto [Modifier, Id] : Modes)
    if (T.has(Modifier))
      return T.CreateUnaryIntrinsic(Id, V);
  return V;
}

/// Translates a `cvt` to or from tf32 or fp8. Those are not fundamental types
/// of PTX, so the parser lists them among the modifiers.
void convertNarrow(Translator &T) {
  ptx::Type Other = T.type();
  if (T.has("tf32")) {
    Value *Bits = T.readWord(1), *Half = T.getInt32(T.has("rz") ? 0 : 0x1000);
    if (T.has("rn"))
      Half = T.CreateAdd(T.CreateAnd(T.CreateLShr(Bits, 13), 1),
                         T.getInt32(0xfff));
    Value *IsFinite =
        T.CreateICmpULT(T.CreateAnd(Bits, INT32_MAX), T.getInt32(0x7f800000));
    return T.result(T.CreateSelect(
        IsFinite, T.CreateAnd(T.CreateAdd(Bits, Half), ~0x1fffU), Bits));
  }
  Value *IsE5M2 = T.getInt32(T.has("e5m2x2"));
  if (!T.has("satfinite")) {
    Value *Pair = T.readWord(1);
    return writeLanes(T, Other, [&](unsigned Lane) {
      return T.callBuiltin("from_fp8", T.getFloatTy(),
                           {T.CreateLShr(Pair, uint64_t(8) * Lane), IsE5M2});
    });
  }
  Value *Pair = T.getInt32(0);
  for (unsigned Lane = 0; Lane < 2; ++Lane) {
    Value *Real = Other.Lanes == 2 ? readLane(T, 1, Other, Lane)
                                   : readLane(T, 2 - Lane, Other, 0);
    Value *Byte = T.callBuiltin("to_fp8", T.getInt32Ty(),
                                {T.CreateFPCast(Real, T.getFloatTy()), IsE5M2,
                                 T.getInt32(T.has("relu"))});
    Pair = T.CreateOr(Pair, T.CreateShl(Byte, uint64_t(8) * Lane));
  }
  T.result(Pair);
}

void convert(Translator &T) {
  if (T.has("tf32") || T.has("e4m3x2") || T.has("e5m2x2"))
    return convertNarrow(T);
  if (T.has("satfinite") || T.has("rna"))
    return T.reject();
  ptx::Type To = T.type(0), From = T.type(1);
  if (!From.isFloat()) {
    if (T.has("sat") || To.Lanes != 1)
      return T.reject();
    return T.result(convertBits(T, T.read(1, From), formatOf(From), To));
  }
  if (To.isFloat())
    // With two sources, the first goes to the upper lane.
    return writeLanes(T, To, [&](unsigned Lane) {
      return roundToIntegral(T, readLane(T, To.Lanes - Lane, From, 0));
    });
  Value *V = roundToIntegral(T, readLane(T, 1, From, 0));
  Value *Integer = T.CreateIntrinsic(
      T.getIntNTy(To.bits()),
      To.isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, V);
  // NaN gives zero, except in 64-bit conversions, where it sets the top bit.
  if (To.bits() == 64 || From.bits() == 64)
    Integer = T.CreateSelect(T.CreateFCmpUNO(V, V),
                             T.getInt(APInt::getSignMask(To.bits())), Integer);
  T.result(Integer);
}

const Opcode Table[] = {
    {"add sub mul div", "rn rz rm rp ftz sat approx full",
     lanewise<2, arithmetic>},
    {"fma mad", "rn rz rm rp ftz sat relu", lanewise<3, fusedMultiplyAdd>},
    {"sqrt rsqrt rcp", "rn rz rm rp ftz approx", lanewise<1, rootOrReciprocal>},
    {"neg abs ex2 lg2 sin cos tanh", "ftz approx", lanewise<1, unary>},
    {"min max", "ftz NaN", lanewise<2, minOrMax>},
    {"copysign", "", lanewise<2, copySign>},
    {"set setp",
     "eq ne lt le gt ge equ neu ltu leu gtu geu num nan and or xor ftz",
     setOnComparison},
    {"cvt",
     "rn rz rm rp rni rzi rmi rpi ftz sat relu rna tf32 satfinite e4m3x2 "
     "e5m2x2",
     convert},
};

} // namespace

ArrayRef<Opcode> floatOpcodes() { return Table; }

} // namespace gputaint::emu
