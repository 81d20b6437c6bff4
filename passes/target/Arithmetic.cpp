//===- Arithmetic.cpp - The numbers that an instruction works on ----------===//

#include "passes/target/Arithmetic.h"

#include "passes/target/Target.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gputaint {

namespace {

constexpr ArithmeticRule GenericRules[] = {
    {"llvm.fma. llvm.fmuladd.", Arithmetic::MultiplyAdd},
};

constexpr std::pair<unsigned, Arithmetic::FormTy> Opcodes[] = {
    {Instruction::And, Arithmetic::And},
    {Instruction::Or, Arithmetic::Or},
    {Instruction::Mul, Arithmetic::Product},
    {Instruction::FMul, Arithmetic::Product},
    {Instruction::FDiv, Arithmetic::Quotient},
    {Instruction::FAdd, Arithmetic::Sum},
    {Instruction::FSub, Arithmetic::Sum},
};

unsigned lanesOf(const Value &V) {
  auto *Vector = dyn_cast<FixedVectorType>(V.getType());
  return Vector ? Vector->getNumElements() : 1;
}

/// Reads \p V as a row of \p Count numbers. Returns std::nullopt if it cannot
/// be divided evenly, or if a number would span two of its vector lanes.
std::optional<Arithmetic::Numbers> divide(Value *V, unsigned Count) {
  Type *Lane = V->getType()->getScalarType();
  unsigned Total = Lane->getScalarSizeInBits() * lanesOf(*V);
  if (Total == 0 || Count % lanesOf(*V) != 0 || Total % Count != 0)
    return std::nullopt;
  return Arithmetic::Numbers{
      V, Total / Count,
      Lane->isFloatingPointTy() ? &Lane->getFltSemantics() : nullptr};
}

} // namespace

std::optional<Arithmetic> Arithmetic::of(FormTy Form,
                                         ArrayRef<Value *> Operands,
                                         unsigned Lanes, unsigned Pairs) {
  if (Operands.size() != (Form == MultiplyAdd ? 3 : 2))
    return std::nullopt;
  Arithmetic A{Form, Lanes, Form == Sum ? 0 : Pairs, {}, {}, {}};
  for (auto [Index, Operand] : enumerate(Operands)) {
    bool IsAdded = Form == Sum || Index == 2;
    std::optional<Numbers> Row =
        divide(Operand, IsAdded ? Lanes : Lanes * Pairs);
    if (!Row)
      return std::nullopt;
    if (IsAdded)
      A.Addends.push_back(*Row);
    else
      (Index == 0 ? A.Left : A.Right) = *Row;
  }
  return A;
}

bool startsWithAny(StringRef Name, StringRef Prefixes) {
  return any_of(split(Prefixes, ' '),
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

std::optional<Arithmetic> applyRules(ArrayRef<ArithmeticRule> Rules,
                                     StringRef Name, const CallBase &Call) {
  const ArithmeticRule *Found = find_if(Rules, [&](const ArithmeticRule &R) {
    return startsWithAny(Name, R.Prefixes);
  });
  if (Found == Rules.end())
    return std::nullopt;
  SmallVector<Value *> Operands(Call.args());
  erase_if(Operands, [](Value *V) { return V->getType()->isIntegerTy(1); });
  return Arithmetic::of(Found->Form, Operands, lanesOf(Call), Found->Pairs);
}

std::optional<Arithmetic> arithmeticOf(const Instruction &I, const Target &T) {
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    std::optional Generic = applyRules(GenericRules, spelling(*Call), *Call);
    return Generic ? Generic : T.arithmeticOf(*Call);
  }
  for (auto [Opcode, Form] : Opcodes) {
    if (I.getOpcode() != Opcode)
      continue;
    unsigned Bits = I.getType()->getScalarSizeInBits();
    bool ByBytes = I.isBitwiseLogicOp() && Bits % 8 == 0;
    return Arithmetic::of(Form, {I.getOperand(0), I.getOperand(1)},
                          lanesOf(I) * (ByBytes ? Bits / 8 : 1));
  }
  return std::nullopt;
}

} // namespace gputaint
