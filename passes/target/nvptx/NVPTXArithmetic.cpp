//===- NVPTXArithmetic.cpp - NVIDIA's products, sums and divisions --------===//
//
// Describes NVIDIA's arithmetic intrinsics, and single statements of inline
// PTX, as an Arithmetic. The rules on zeros and the check of divisions can then
// treat them like LLVM's own instructions.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint {

namespace {

/// The rules for intrinsics, by their names after `llvm.nvvm.`.
constexpr ArithmeticRule IntrinsicRules[] = {
    {"mul. mul24. mulhi.", Arithmetic::Product},
    {"add.", Arithmetic::Sum},
    {"fma.", Arithmetic::MultiplyAdd},
    {"div.", Arithmetic::Quotient},
    {"idp2a.", Arithmetic::MultiplyAdd, 2},
    {"idp4a.", Arithmetic::MultiplyAdd, 4},
};

/// The rules for inline PTX, by the start of a statement's mnemonic.
constexpr ArithmeticRule OpcodeRules[] = {
    {"and.b", Arithmetic::And},
    {"or.b", Arithmetic::Or},
    {"mul. mul24.", Arithmetic::Product},
    {"add. sub.", Arithmetic::Sum},
    {"fma. mad. mad24.", Arithmetic::MultiplyAdd},
    {"div.", Arithmetic::Quotient},
    {"dp2a.", Arithmetic::MultiplyAdd, 2},
    {"dp4a.", Arithmetic::MultiplyAdd, 4},
};

/// The starts of the names of divisions, which are the same for intrinsics and
/// for PTX opcodes.
constexpr StringLiteral Divisions = "div. rem. rcp.";

/// `dp2a` multiplies two halves by two of the second operand's four bytes.
void pickTwoBytes(Arithmetic &A, bool Upper) {
  A.Right.Bits = 8;
  A.Right.Skipped = Upper ? 2 : 0;
}

const fltSemantics *formatOf(ptx::Type T) {
  if (!T.isFloat())
    return nullptr;
  if (T.Kind == ptx::Type::BFloat)
    return &APFloat::BFloat();
  if (T.LaneBits == 16)
    return &APFloat::IEEEhalf();
  return T.LaneBits == 32 ? &APFloat::IEEEsingle() : &APFloat::IEEEdouble();
}

const ArithmeticRule *ruleFor(const ptx::Statement &S) {
  const auto *Found = find_if(OpcodeRules, [&](const ArithmeticRule &R) {
    return startsWithAny(S.Mnemonic, R.Prefixes);
  });
  if (Found == std::end(OpcodeRules) || S.Guard || S.Types.empty())
    return nullptr;
  // A second floating-point type means that the operands differ in precision,
  // which an Arithmetic cannot describe.
  bool Fits = S.Types.front().isFloat()
                  ? S.Types.size() == 1
                  : Found->Form != Arithmetic::Sum &&
                        Found->Form != Arithmetic::Quotient;
  return Fits ? Found : nullptr;
}

/// Returns the value that \p Op holds when the assembly of \p Call starts, or
/// null if that is not known. A literal becomes an integer of \p Bits bits.
Value *valueOf(const Operand &Op, const CallBase &Call, unsigned Bits) {
  IntegerType *Ty = IntegerType::get(Call.getContext(), Bits);
  if (Op.Kind == Operand::Double && Bits == 32)
    return ConstantInt::get(
        Ty, bit_cast<uint32_t>(float(bit_cast<double>(Op.Value))));
  if (Op.Kind == Operand::Integer || Op.Kind == Operand::Single ||
      Op.Kind == Operand::Double)
    return ConstantInt::get(Ty, Op.Value, false, true);
  if (Op.Kind != Operand::Argument)
    return nullptr;
  // The one output is operand 0. If it is also read, an input is tied to it.
  unsigned Index = 0;
  for (const InlineAsm::ConstraintInfo &Info :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    if (Info.Type != InlineAsm::isInput)
      continue;
    Value *Input = Call.getArgOperand(Index++);
    if (Op.Value == 0 ? Info.Codes.front() == "0" : Op.Value == Index)
      return Input->getType()->getPrimitiveSizeInBits() == Bits ? Input
                                                                : nullptr;
  }
  return nullptr;
}

std::optional<Arithmetic> arithmeticOfPtx(const CallBase &Call) {
  std::optional Program = expectedToOptional(ptx::parse(spelling(Call)));
  if (!Program || Program->Statements.size() != 1)
    return std::nullopt;
  const ptx::Statement &S = Program->Statements.front();
  const ArithmeticRule *Rule = ruleFor(S);
  if (!Rule || S.Operands.empty())
    return std::nullopt;
  ptx::Type T = S.Types.front();
  unsigned ResultBits = T.bits() * (S.has("wide") ? 2 : 1);
  const Operand &Result = S.Operands.front();
  if (Result.Kind != Operand::Argument || Result.Value != 0 ||
      Call.getType()->getPrimitiveSizeInBits() != ResultBits)
    return std::nullopt;

  SmallVector<Value *> Operands;
  for (auto [Index, Source] : enumerate(drop_begin(S.Operands)))
    if (!Operands.emplace_back(
            valueOf(Source, Call, Index == 2 ? ResultBits : T.bits())))
      return std::nullopt;
  bool ByBytes = shapeOf(S) == Shape::Bytewise;
  std::optional A = Arithmetic::of(
      Rule->Form, Operands, ByBytes ? T.bits() / 8 : T.Lanes, Rule->Pairs);
  if (!A)
    return std::nullopt;
  A->Left.Format = A->Right.Format = formatOf(T);
  for (Arithmetic::Numbers &Addend : A->Addends)
    Addend.Format = formatOf(T);
  if (S.Opcode == "dp2a")
    pickTwoBytes(*A, S.has("hi"));
  return A;
}

bool divides(const ptx::Statement &S) {
  return startsWithAny(S.Mnemonic, Divisions);
}

} // namespace

std::optional<Arithmetic> arithmeticOfNVPTX(const CallBase &Call) {
  if (Call.isInlineAsm())
    return arithmeticOfPtx(Call);
  StringRef Name = spelling(Call);
  if (!Name.consume_front("llvm.nvvm."))
    return std::nullopt;
  std::optional A = applyRules(IntrinsicRules, Name, Call);
  if (A && Name.starts_with("idp2a."))
    pickTwoBytes(*A, cast<ConstantInt>(Call.getArgOperand(2))->isOne());
  return A;
}

bool dividesOnNVPTX(const CallBase &Call) {
  StringRef Text = spelling(Call);
  if (!Call.isInlineAsm())
    return Text.consume_front("llvm.nvvm.") && startsWithAny(Text, Divisions);
  std::optional Program = expectedToOptional(ptx::parse(Text));
  return Program && any_of(Program->Statements, divides);
}

bool hidesArithmetic(const ptx::Program &Program, ArithmeticWanted Wanted) {
  // Assembly with a guard or a carry stays whole. Taken apart, a guard would
  // become a branch, and a carry would cost registers.
  if (Program.Statements.size() < 2 ||
      any_of(Program.Statements, [](const ptx::Statement &S) {
        return S.Guard || S.has("cc") ||
               (shapeOf(S) != Shape::Bytewise &&
                shapeOf(S) != Shape::Arithmetic);
      }))
    return false;
  return any_of(Program.Statements, [&](const ptx::Statement &S) {
    if (Wanted.Divisions && divides(S))
      return true;
    if (!ruleFor(S) || S.Operands.size() < 3)
      return false;
    return S.Types.front().isFloat()
               ? Wanted.Floats
               : S.Operands[1].Kind != Operand::Integer &&
                     S.Operands[2].Kind != Operand::Integer;
  });
}

} // namespace gputaint
