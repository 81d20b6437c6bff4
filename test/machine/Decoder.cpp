//===- Decoder.cpp - Matches nvdisasm's text against the tables of forms ----------------------===//
//
// Decoding splits a line into its guard, opcode, modifiers and operands, and parses each operand.
// The first row of that opcode which allows all the modifiers, and whose letters fit the operands,
// then executes the instruction. Instruction.h explains the rows.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Instruction.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

/// An operand as it was printed, before it has been matched with a row. IsReal marks an immediate
/// that was printed as a floating-point number.
struct Parsed : Operand {
  bool IsReal = false;
};

struct RegisterFile {
  StringLiteral Prefix, ConstantName;
  Operand::KindTy Kind;
  uint8_t Last;
};
constexpr RegisterFile Files[] = {
    {"R", "Z", Operand::Register, ZeroRegister},
    {"UR", "Z", Operand::Uniform, ZeroUniform},
    {"P", "T", Operand::Predicate, TruePredicate},
    {"UP", "T", Operand::UniformPredicate, TruePredicate},
    {"B", "15", Operand::Barrier, ConvergenceBarriers - 1},
};

bool parseRegister(StringRef Text, Operand &Out) {
  for (const RegisterFile &File : Files) {
    StringRef Rest = Text;
    Out.Kind = File.Kind;
    Out.Number = File.Last;
    if (Rest.consume_front(File.Prefix) &&
        (Rest == File.ConstantName ||
         (to_integer(Rest, Out.Number, 10) && Out.Number <= File.Last)))
      return true;
  }
  return false;
}

bool parseHexadecimal(StringRef Text, uint64_t &Out) {
  bool Negative = Text.consume_front("-");
  if (!Text.consume_front("0x") || !to_integer(Text, Out, 16))
    return false;
  Out = Negative ? -Out : Out;
  return true;
}

/// Parses what stands between the brackets of an address, such as `R2.X4+UR5+-0x10`.
bool parseSum(StringRef Text, Operand &Out) {
  for (StringRef Term : split(Text, '+')) {
    auto [Base, Suffix] = Term.split('.');
    Operand Part;
    if (parseHexadecimal(Term, Out.Value))
      continue;
    if (!parseRegister(Base, Part) || Part.Kind > Operand::Uniform)
      return false;
    (Part.Kind == Operand::Uniform ? Out.UniformNumber : Out.Number) = Part.Number;
    Out.Narrow |= Suffix == "U32";
    if (!is_contained<StringRef>({"", "64", "U32"}, Suffix) &&
        !(Suffix.consume_front("X") && to_integer(Suffix, Out.Scale, 10)))
      return false;
  }
  return true;
}

/// Parses `[SUM]`, `desc[URn][SUM]` or `c[BANK][SUM]`. The descriptor holds only cache policies.
bool parseBrackets(StringRef Text, Operand &Out) {
  auto [Before, Sum] = Text.rsplit('[');
  Out.Kind = Before.consume_front("c[") ? Operand::Constant : Operand::Address;
  bool IsValid = Out.Kind == Operand::Constant
                     ? to_integer(Before.rtrim("] "), Out.Bank) && Out.Bank < ConstantBanks
                     : Before.empty() || Before.starts_with("desc[");
  return IsValid && Sum.consume_back("]") && parseSum(Sum, Out);
}

bool parseOperand(StringRef Text, uint64_t Encoding, Resolver Resolve, Parsed &Out) {
  Out.Kind = Operand::Immediate;
  if (parseHexadecimal(Text, Out.Value))
    return true;
  bool IsHigh = Text.consume_front("32@hi");
  if (IsHigh || Text.consume_front("32@lo") || Text.consume_front("`")) {
    std::optional<uint64_t> Value = Resolve(Text);
    Out.Value = Value.value_or(0) >> (IsHigh ? 32 : 0);
    return Value.has_value();
  }
  if (StringRef Digits = Text.ltrim("+-");
      Digits.find_if(isDigit) == 0 || is_contained<StringRef>({"INF", "QNAN", "SNAN"}, Digits)) {
    Out.Value = Encoding >> 32;
    Out.IsReal = true;
    return true;
  }

  std::string Plain = Text.str();
  // The suffix `.reuse` only tells the hardware to cache the register's value, so it is dropped.
  if (size_t At = Text.find(".reuse"); At != StringRef::npos)
    Plain.erase(At, StringRef(".reuse").size());
  Out.Absolute = std::erase(Plain, '|') != 0;
  Text = Plain;
  Out.Negated = Text.consume_front("-");
  Out.Inverted = Text.consume_front("~") || Text.consume_front("!");
  if (Text.contains('['))
    return parseBrackets(Text, Out);
  if (Text == "PR" || Text == "UPR") {
    Out.Kind = Operand::AllPredicates;
    Out.Number = Text == "PR" ? Operand::Predicate : Operand::UniformPredicate;
    return true;
  }
  bool IsSpecial = Text.starts_with("SR") || Text.starts_with("SB");
  Out.Kind = Operand::Special;
  Out.Part = Name(IsSpecial ? Text : Text.split('.').second);
  return IsSpecial || parseRegister(Text.split('.').first, Out);
}

/// Splits at the commas and spaces that are outside any brackets.
SmallVector<StringRef> splitWords(StringRef Text) {
  SmallVector<StringRef> Words;
  int Depth = 0;
  size_t Start = 0;
  for (size_t At = 0; At <= Text.size(); ++At) {
    char Letter = At < Text.size() ? Text[At] : ' ';
    Depth += int(Letter == '(' || Letter == '[') - int(Letter == ')' || Letter == ']');
    if (Depth != 0 || (Letter != ' ' && Letter != ','))
      continue;
    if (At != Start)
      Words.push_back(Text.slice(Start, At));
    Start = At + 1;
  }
  return Words;
}

/// Returns whether \p O can be the operand that \p Letter stands for in Form::Operands.
bool fits(char Letter, const Parsed &O) {
  bool IsRegister = O.Kind == Operand::Register || O.Kind == Operand::Uniform;
  bool IsValue = IsRegister || O.Kind == Operand::Immediate || O.Kind == Operand::Constant;
  bool IsPredicate = O.Kind == Operand::Predicate || O.Kind == Operand::UniformPredicate;
  bool IsWhole = O.Part == Name();
  bool IsPlain = IsWhole && !O.Negated && !O.Inverted && !O.Absolute;
  auto PartIsOneOf = [&](std::initializer_list<Name> Parts) {
    return IsValue && !O.Inverted && (IsWhole || is_contained(Parts, O.Part));
  };
  switch (Letter) {
  case 'd':
  case 'r':
    return IsRegister && IsPlain;
  case 'v':
  case 'V':
    return IsValue && IsPlain;
  case 'i':
    return IsValue && IsWhole && !O.Absolute;
  case 'f':
    return PartIsOneOf({});
  case 'y':
    return PartIsOneOf({"B1", "B2", "B3", "H1"});
  case 'h':
    return PartIsOneOf({"H0_H0", "H1_H1"});
  case 'p':
  case 'P':
  case 'N':
    return IsPredicate;
  case 'g':
    return IsPredicate || (IsRegister && O.Part == "SIGN");
  case 'x':
    return O.Kind == Operand::AllPredicates;
  case 'a':
    return O.Kind == Operand::Address;
  case 'c':
    return O.Kind == Operand::Constant && IsPlain;
  case 's':
    return O.Kind == Operand::Special;
  case 'b':
    return O.Kind == Operand::Barrier;
  case 't':
    return O.Kind == Operand::Immediate;
  default:
    llvm_unreachable("a form has an unknown letter");
  }
}

/// Matches the operands \p Given with a row's \p Letters, and returns whether they fit. If so,
/// \p Out has one operand for each letter, with a default for each that was left out.
bool matchOperands(StringRef Letters, ArrayRef<Parsed> Given, SmallVectorImpl<Operand> &Out) {
  if (Letters.empty())
    return Given.empty();
  char Letter = Letters.front();
  if (!Given.empty() && fits(Letter, Given.front())) {
    size_t Used = Letter == 'h' && Given.front().IsReal && Given.size() > 1 && Given[1].IsReal;
    Out.push_back(Given.front());
    if (matchOperands(Letters.drop_front(), Given.drop_front(Used + 1), Out))
      return true;
    Out.pop_back();
  }
  if (!isUpper(Letter))
    return false;
  Operand &Default = Out.emplace_back();
  Default.Present = false;
  if (Letter != 'V') {
    Default.Kind = Operand::Predicate;
    Default.Number = TruePredicate;
    Default.Inverted = Letter == 'N';
  }
  if (matchOperands(Letters.drop_front(), Given, Out))
    return true;
  Out.pop_back();
  return false;
}

ArrayRef<const Form *> formsOf(StringRef Opcode) {
  // The index is never destroyed, because an exit handler may launch a kernel.
  static const auto *const Index = [] {
    auto *Rows = new StringMap<SmallVector<const Form *>>;
    for (auto Table : {controlForms, conversionForms, floatForms, halfForms, integerForms,
                       laneForms, memoryForms})
      for (const Form &Row : Table())
        for (StringRef Each : split(Row.Opcodes, ' '))
          (*Rows)[Each].push_back(&Row);
    return Rows;
  }();
  auto Found = Index->find(Opcode);
  return Found == Index->end() ? ArrayRef<const Form *>() : Found->second;
}

} // namespace

Expected<Instruction> decode(StringRef Text, uint64_t Encoding, Resolver Resolve) {
  // nvdisasm puts its own remarks, such as the targets of a jump table, between `(*` and `*)`.
  SmallVector<StringRef> Words = splitWords(Text.split("(*").first);
  if (Words.empty() || !Words.front().consume_front("@"))
    Words.insert(Words.begin(), "PT");
  if (Words.size() < 2)
    return createStringError("nvdisasm gave no instruction for this address");
  SmallVector<StringRef> Modifiers(split(Words[1], '.'));
  StringRef Opcode = Modifiers.front();
  Modifiers.erase(Modifiers.begin());
  ArrayRef<const Form *> Rows = formsOf(Opcode);
  if (Rows.empty())
    return createStringError("the instruction " + Opcode + " is not supported");

  // The guard is the first word, and is parsed with the operands.
  Words.erase(Words.begin() + 1);
  SmallVector<Parsed> Given(Words.size());
  for (auto [Word, Out] : zip(Words, Given))
    if (!parseOperand(Word, Encoding, Resolve, Out))
      return createStringError("the operand " + Word + " is not supported");

  Instruction Result;
  Result.Guard = Given.front();
  for (StringRef Modifier : Modifiers)
    Result.Modifiers.emplace_back(std::string_view(Modifier));
  auto Allows = [](const Form *Row, StringRef Modifier) {
    return is_contained(split(Row->Modifiers, ' '), Modifier);
  };
  for (const Form *Row : Rows)
    if (all_of(Modifiers, [&](StringRef Modifier) { return Allows(Row, Modifier); }) &&
        matchOperands(Row->Operands, ArrayRef(Given).drop_front(), Result.Operands)) {
      Result.Row = Row;
      return Result;
    }
  for (StringRef Modifier : Modifiers)
    if (none_of(Rows, [&](const Form *Row) { return Allows(Row, Modifier); }))
      return createStringError("the modifier ." + Modifier + " of " + Opcode + " is not supported");
  return createStringError("this form of " + Opcode + " is not supported");
}

} // namespace gputaint::machine
