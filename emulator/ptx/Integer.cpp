//===- Integer.cpp - PTX's integer, logic and move instructions -----------===//
//
// Each of these instructions becomes a few instructions of plain IR. Where IR
// leaves a case undefined that PTX defines, such as a shift by the full width,
// the emitted code handles it. In this file a "lane" is one element of a packed
// word, and not a thread of a warp.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

StringRef name(Translator &T) { return T.statement().Opcode; }

Value *widen(Translator &T, Value *V, unsigned Bits) {
  return T.CreateIntCast(V, T.getIntNTy(Bits), T.type().isSigned());
}

Value *umin(Translator &T, Value *V, uint64_t Limit) {
  return T.CreateBinaryIntrinsic(Intrinsic::umin, V, T.constant(V, Limit));
}

Value *clampTo(Translator &T, Value *V, unsigned Bits, bool Signed) {
  unsigned Width = V->getType()->getIntegerBitWidth();
  APInt Low = Signed ? APInt::getSignedMinValue(Bits).sext(Width)
                     : APInt::getZero(Width);
  APInt High = Signed ? APInt::getSignedMaxValue(Bits).zext(Width)
                      : APInt::getMaxValue(Bits).zext(Width);
  V = T.CreateBinaryIntrinsic(Intrinsic::smax, V, T.getInt(Low));
  return T.CreateBinaryIntrinsic(Intrinsic::smin, V, T.getInt(High));
}

/// Emits \p A plus or minus \p B as the statement's result. This is the last
/// step of `add`, `sub` and `mad`, and handles their forms that carry or
/// saturate.
void sum(Translator &T, Value *A, Value *B, bool Subtract) {
  if (T.type().Lanes != 1)
    return T.reject();
  if (T.has("sat"))
    return T.result(T.CreateBinaryIntrinsic(
        Subtract ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, A, B));
  auto Op = Subtract ? Instruction::Sub : Instruction::Add;
  unsigned Bits = A->getType()->getIntegerBitWidth();
  Type *Wide = T.getIntNTy(T.has("cc") ? 2 * Bits : Bits);
  Value *Sum = T.CreateBinOp(Op, T.CreateZExt(A, Wide), T.CreateZExt(B, Wide));
  if (name(T).ends_with("c")) {
    Value *Carry = T.threadField(T.getInt32Ty(), offsetof(ThreadState, Carry));
    Sum = T.CreateBinOp(Op, Sum, T.CreateZExtOrTrunc(Carry, Wide));
  }
  if (T.has("cc"))
    T.setThreadField(T.CreateZExt(T.CreateIsNotNull(T.CreateLShr(Sum, Bits)),
                                  T.getInt32Ty()),
                     offsetof(ThreadState, Carry));
  T.result(T.CreateTrunc(Sum, A->getType()));
}

Value *product(Translator &T) {
  unsigned Bits = T.type().bits();
  bool Narrow = name(T).ends_with("24");
  auto Factor = [&](unsigned Index) {
    Value *V = T.read(Index);
    return widen(T, Narrow ? T.CreateZExtOrTrunc(V, T.getIntNTy(24)) : V,
                 2 * Bits);
  };
  Value *Full = T.CreateMul(Factor(1), Factor(2));
  if (T.has("hi"))
    Full = T.CreateLShr(Full, Narrow ? 16 : Bits);
  return T.has("wide") ? Full : T.CreateTrunc(Full, T.getIntNTy(Bits));
}

void multiplyAdd(Translator &T) {
  ptx::Type Addend = T.type();
  Addend.LaneBits *= T.has("wide") ? 2 : 1;
  sum(T, product(T), T.read(3, Addend), false);
}

void binary(Translator &T) {
  bool Signed = T.type().isSigned();
  auto Op = StringSwitch<Instruction::BinaryOps>(name(T))
                .Case("and", Instruction::And)
                .Case("or", Instruction::Or)
                .Case("xor", Instruction::Xor)
                .Case("div", Signed ? Instruction::SDiv : Instruction::UDiv)
                .Default(Signed ? Instruction::SRem : Instruction::URem);
  // The builder would fold a division by a constant zero into poison. Inserting
  // the instruction unfolded lets lowerArithmetic() make it harmless.
  T.result(T.Insert(BinaryOperator::Create(Op, T.read(1), T.read(2))));
}

Value *extreme(Translator &T, bool Max, bool Signed, Value *A, Value *B) {
  Intrinsic::ID Ids[2][2] = {{Intrinsic::umin, Intrinsic::smin},
                             {Intrinsic::umax, Intrinsic::smax}};
  return T.CreateBinaryIntrinsic(Ids[Max][Signed], A, B);
}

Value *distance(Translator &T, bool Signed, Value *A, Value *B) {
  return T.CreateSub(extreme(T, true, Signed, A, B),
                     extreme(T, false, Signed, A, B));
}

void minOrMax(Translator &T) {
  if (T.type().Lanes != 1)
    return T.reject();
  T.result(
      extreme(T, name(T) == "max", T.type().isSigned(), T.read(1), T.read(2)));
}

/// Emits a shift that, as in PTX, is also defined for an \p Amount of the full
/// width or more.
Value *shiftClamped(Translator &T, Instruction::BinaryOps Op, Value *V,
                    Value *Amount) {
  unsigned Last = V->getType()->getIntegerBitWidth() - 1;
  Value *Shifted = T.CreateBinOp(
      Op, V, T.CreateZExtOrTrunc(umin(T, Amount, Last), V->getType()));
  if (Op == Instruction::AShr)
    return Shifted;
  return T.CreateSelect(T.CreateICmpUGT(Amount, T.constant(Amount, Last)),
                        T.constant(V, 0), Shifted);
}

Value *lowMask(Translator &T, Value *Like, Value *Length) {
  return T.CreateNot(shiftClamped(
      T, Instruction::Shl, Constant::getAllOnesValue(Like->getType()), Length));
}

Instruction::BinaryOps rightShift(Translator &T) {
  return T.type().isSigned() ? Instruction::AShr : Instruction::LShr;
}

void shift(Translator &T) {
  T.result(shiftClamped(T, name(T) == "shl" ? Instruction::Shl : rightShift(T),
                        T.read(1), T.readWord(2)));
}

Value *wrapOrClamp(Translator &T, unsigned Index) {
  Value *V = T.readWord(Index);
  return T.has("clamp") ? umin(T, V, 32) : T.CreateAnd(V, 31);
}

Value *concatenation(Translator &T) {
  auto Half = [&](unsigned I) {
    return T.CreateZExt(T.readWord(I), T.getInt64Ty());
  };
  return T.CreateOr(Half(1), T.CreateShl(Half(2), 32));
}

void funnelShift(Translator &T) {
  Value *Amount = wrapOrClamp(T, 3);
  if (T.has("l"))
    Amount = T.CreateSub(T.getInt32(32), Amount);
  T.result(T.CreateTrunc(
      shiftClamped(T, Instruction::LShr, concatenation(T), Amount),
      T.getInt32Ty()));
}

void extractField(Translator &T) {
  Value *V = T.read(1), *Position = T.CreateAnd(T.readWord(2), 0xff);
  Value *Length = T.CreateAnd(T.readWord(3), 0xff);
  Value *Field = shiftClamped(T, rightShift(T), V, Position);
  Value *Mask = lowMask(T, V, Length), *Result = T.CreateAnd(Field, Mask);
  if (T.type().isSigned()) {
    Value *Top = T.CreateXor(Mask, T.CreateLShr(Mask, 1));
    Result = T.CreateSelect(T.CreateIsNull(T.CreateAnd(Field, Top)), Result,
                            T.CreateOr(Result, T.CreateNot(Mask)));
  }
  T.result(Result);
}

void insertField(Translator &T) {
  Value *Field = T.read(1), *Position = T.CreateAnd(T.readWord(3), 0xff);
  auto Place = [&](Value *V) {
    return shiftClamped(T, Instruction::Shl, V, Position);
  };
  Value *Mask = Place(lowMask(T, Field, T.CreateAnd(T.readWord(4), 0xff)));
  T.result(T.CreateOr(T.CreateAnd(Place(Field), Mask),
                      T.CreateAnd(T.read(2), T.CreateNot(Mask))));
}

Value *leadingZeros(Translator &T, Value *V) {
  return T.CreateZExtOrTrunc(
      T.CreateBinaryIntrinsic(Intrinsic::ctlz, V, T.getFalse()),
      T.getInt32Ty());
}

void findBit(Translator &T) {
  Value *V = T.read(1);
  unsigned Last = T.type().bits() - 1;
  if (T.type().isSigned())
    V = T.CreateXor(V, T.CreateAShr(V, Last));
  Value *Found = leadingZeros(T, V);
  if (!T.has("shiftamt"))
    Found = T.CreateSub(T.getInt32(Last), Found);
  T.result(T.CreateSelect(T.CreateIsNull(V), T.getInt32(~0U), Found));
}

void permute(Translator &T) {
  Value *Bytes = concatenation(T), *Selector = T.readWord(3);
  Value *Result = T.getInt32(0);
  for (uint64_t I = 0; I < 4; ++I) {
    Value *Nibble = T.CreateLShr(Selector, 4 * I);
    Value *Shift =
        T.CreateZExt(T.CreateShl(T.CreateAnd(Nibble, 7), 3), T.getInt64Ty());
    Value *Byte = T.CreateTrunc(T.CreateLShr(Bytes, Shift), T.getInt8Ty());
    Byte = T.CreateSelect(T.CreateIsNull(T.CreateAnd(Nibble, 8)), Byte,
                          T.CreateAShr(Byte, 7));
    Result = T.CreateOr(Result,
                        T.CreateShl(T.CreateZExt(Byte, T.getInt32Ty()), 8 * I));
  }
  T.result(Result);
}

void ternaryLogic(Translator &T) {
  Value *Table = T.readWord(4), *Result = T.getInt32(0);
  for (unsigned Row = 0; Row < 8; ++Row) {
    Value *Term = T.CreateNeg(T.CreateAnd(T.CreateLShr(Table, Row), 1));
    for (unsigned I = 0; I < 3; ++I) {
      Value *V = T.readWord(3 - I);
      Term = T.CreateAnd(Term, Row >> I & 1 ? V : T.CreateNot(V));
    }
    Result = T.CreateOr(Result, Term);
  }
  T.result(Result);
}

/// Splits operand \p Index into \p Lanes equal parts, and returns part \p Lane,
/// extended to 32 bits.
Value *subword(Translator &T, unsigned Index, unsigned Lanes, uint64_t Lane,
               bool Signed) {
  unsigned Bits = 32 / Lanes;
  Value *V = T.CreateLShr(T.readWord(Index), Lane * Bits);
  return T.CreateIntCast(T.CreateTrunc(V, T.getIntNTy(Bits)), T.getInt32Ty(),
                         Signed);
}

void dotProduct(Translator &T) {
  unsigned Lanes = name(T) == "dp4a" ? 4 : 2, First = T.has("hi") ? 2 : 0;
  Value *Sum = T.readWord(3);
  for (unsigned I = 0; I < Lanes; ++I)
    Sum = T.CreateAdd(
        Sum, T.CreateMul(subword(T, 1, Lanes, I, T.type(0).isSigned()),
                         subword(T, 2, 4, First + I, T.type(1).isSigned())));
  T.result(Sum);
}

Value *compare(Translator &T, bool Signed, Value *A, Value *B) {
  static constexpr std::pair<StringLiteral, CmpInst::Predicate> Relations[] = {
      {"eq", CmpInst::ICMP_EQ},  {"ne", CmpInst::ICMP_NE},
      {"lt", CmpInst::ICMP_ULT}, {"le", CmpInst::ICMP_ULE},
      {"gt", CmpInst::ICMP_UGT}, {"ge", CmpInst::ICMP_UGE},
      {"lo", CmpInst::ICMP_ULT}, {"ls", CmpInst::ICMP_ULE},
      {"hi", CmpInst::ICMP_UGT}, {"hs", CmpInst::ICMP_UGE}};
  for (auto [Name, Relation] : Relations)
    if (T.has(Name))
      return T.CreateICmp(
          Signed ? ICmpInst::getSignedPredicate(Relation) : Relation, A, B);
  T.reject();
  return T.getFalse();
}

void setOnComparison(Translator &T) {
  ptx::Type From = T.type(name(T) == "set");
  writeComparison(
      T, compare(T, From.isSigned(), T.read(1, From), T.read(2, From)));
}

Value *videoLane(Translator &T, StringRef Op, Value *A, Value *B) {
  if (Op == "vadd")
    return T.CreateAdd(A, B);
  if (Op == "vsub")
    return T.CreateSub(A, B);
  if (Op == "vabsdiff")
    return distance(T, true, A, B);
  if (Op == "vset")
    return T.CreateZExt(compare(T, true, A, B), A->getType());
  if (Op != "vavrg")
    return extreme(T, Op == "vmax", true, A, B);
  Value *Sum = T.CreateAdd(A, B);
  Value *Bias = T.CreateZExt(T.CreateIsNotNeg(Sum), A->getType());
  return T.CreateAShr(T.CreateAdd(Sum, Bias), 1);
}

/// Translates the SIMD video instructions, such as `vadd4`, in the forms that
/// have no lane selectors.
void video(Translator &T) {
  StringRef Op = name(T).drop_back();
  unsigned Lanes = name(T).back() - '0', Bits = 32 / Lanes;
  unsigned Source = Op == "vset" ? 0 : 1;
  Value *Result = T.has("add") ? T.readWord(3) : T.getInt32(0);
  for (uint64_t I = 0; I < Lanes; ++I) {
    Value *V =
        videoLane(T, Op, subword(T, 1, Lanes, I, T.type(Source).isSigned()),
                  subword(T, 2, Lanes, I, T.type(Source + 1).isSigned()));
    if (T.has("sat"))
      V = clampTo(T, V, Bits, T.type().isSigned());
    if (!T.has("add"))
      V = T.CreateShl(T.CreateAnd(V, (1U << Bits) - 1), I * Bits);
    Result = T.CreateAdd(Result, V);
  }
  T.result(Result);
}

void convert(Translator &T) {
  ptx::Type To = T.type(0), From = T.type(1);
  Value *V =
      T.CreateIntCast(T.read(1, From), T.getIntNTy(256), From.isSigned());
  if (T.has("sat"))
    V = clampTo(T, V, To.bits(), To.isSigned());
  T.result(T.CreateTrunc(V, T.getIntNTy(To.bits())));
}

const Opcode Table[] = {
    {"mov", "", [](Translator &T) { T.result(T.read(1)); }},
    {"add addc sub subc", "cc sat",
     [](Translator &T) {
       sum(T, T.read(1), T.read(2), name(T).starts_with("sub"));
     }},
    {"mul mul24", "lo hi wide", [](Translator &T) { T.result(product(T)); }},
    {"mad madc mad24", "lo hi wide cc sat", multiplyAdd},
    {"and or xor div rem", "", binary},
    {"min max", "", minOrMax},
    {"not", "", [](Translator &T) { T.result(T.CreateNot(T.read(1))); }},
    {"neg", "", [](Translator &T) { T.result(T.CreateNeg(T.read(1))); }},
    {"abs", "",
     [](Translator &T) {
       T.result(
           T.CreateBinaryIntrinsic(Intrinsic::abs, T.read(1), T.getFalse()));
     }},
    {"sad", "",
     [](Translator &T) {
       T.result(T.CreateAdd(
           distance(T, T.type().isSigned(), T.read(1), T.read(2)), T.read(3)));
     }},
    {"shl shr", "", shift},
    {"shf", "l r wrap clamp", funnelShift},
    {"popc", "",
     [](Translator &T) {
       T.result(T.CreateUnaryIntrinsic(Intrinsic::ctpop, T.read(1)));
     }},
    {"clz", "", [](Translator &T) { T.result(leadingZeros(T, T.read(1))); }},
    {"brev", "",
     [](Translator &T) {
       T.result(T.CreateUnaryIntrinsic(Intrinsic::bitreverse, T.read(1)));
     }},
    {"bfind", "shiftamt", findBit},
    {"bfe", "", extractField},
    {"bfi", "", insertField},
    {"bmsk", "wrap clamp",
     [](Translator &T) {
       T.result(shiftClamped(T, Instruction::Shl,
                             lowMask(T, T.getInt32(0), wrapOrClamp(T, 2)),
                             wrapOrClamp(T, 1)));
     }},
    {"prmt", "", permute},
    {"lop3", "", ternaryLogic},
    {"dp4a dp2a", "lo hi", dotProduct},
    {"selp", "",
     [](Translator &T) {
       T.result(T.CreateSelect(T.readPredicate(3), T.read(1), T.read(2)));
     }},
    {"set setp", "eq ne lt le gt ge lo ls hi hs and or xor", setOnComparison},
    {"vadd2 vadd4 vsub2 vsub4 vavrg2 vavrg4 vabsdiff2 vabsdiff4 vmin2 vmin4 "
     "vmax2 vmax4 vset2 vset4",
     "sat add eq ne lt le gt ge", video},
    {"cvt", "sat", convert},
};

} // namespace

ArrayRef<Opcode> integerOpcodes() { return Table; }

} // namespace gputaint::emu
