//===- Parser.cpp - Inline PTX as a list of statements --------------------===//

#include "ptx/Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace gputaint::ptx {

std::optional<Type> Type::parse(StringRef Name) {
  if (Name == "pred")
    return Type{Predicate, 1, 1};
  Type Result;
  if (Name.consume_front("bf"))
    Result.Kind = BFloat;
  else if (Name.consume_front("b"))
    Result.Kind = Bits;
  else if (Name.consume_front("u"))
    Result.Kind = Unsigned;
  else if (Name.consume_front("s"))
    Result.Kind = Signed;
  else if (Name.consume_front("f"))
    Result.Kind = Float;
  else
    return std::nullopt;
  if (Name.consume_back("x2"))
    Result.Lanes = 2;
  if (Name.getAsInteger(10, Result.LaneBits) ||
      !is_contained({8U, 16U, 32U, 64U, 128U}, Result.LaneBits))
    return std::nullopt;
  return Result;
}

bool Statement::has(StringRef Modifier) const {
  return is_contained(Modifiers, Modifier);
}

namespace {

constexpr unsigned MaxRegisters = 4096;
constexpr unsigned MaxNesting = 4;

class Parser {
public:
  explicit Parser(StringRef Text) : Rest(Text) {}

  Expected<Program> run() {
    while (!atEnd())
      if (!parseItem())
        return createStringError("cannot parse inline PTX near '" +
                                 Rest.take_front(32).split('\n').first + "'");
    Result.LeavesScope |= Scopes.size() != 1 || !Scopes.front().empty();
    return std::move(Result);
  }

private:
  bool atEnd() {
    for (Rest = Rest.ltrim();; Rest = Rest.ltrim()) {
      if (Rest.starts_with("//"))
        Rest = Rest.split('\n').second;
      else if (Rest.consume_front("/*"))
        Rest = Rest.split("*/").second;
      else
        return Rest.empty();
    }
  }

  bool eat(StringRef Token) { return !atEnd() && Rest.consume_front(Token); }

  /// Consumes an identifier, a number or a dotted mnemonic, and returns it.
  std::string word() {
    std::string Word;
    if (atEnd())
      return Word;
    while (!Rest.empty()) {
      if (Rest.consume_front("$$") || Rest.consume_front("${:uid}"))
        Word += '$';
      else if (Rest.consume_front("::"))
        Word += "::";
      else if (isAlnum(Rest.front()) || StringRef("_%.").contains(Rest.front()))
        Word += Rest.front(), Rest = Rest.drop_front();
      else
        break;
    }
    return Word;
  }

  bool parseItem() {
    if (eat(";"))
      return true;
    if (eat("{")) {
      Scopes.emplace_back();
      return true;
    }
    if (eat("}")) {
      Result.LeavesScope |= Scopes.size() == 1;
      if (Scopes.size() > 1)
        Scopes.pop_back();
      return true;
    }
    if (eat(".reg"))
      return parseDeclaration();
    if (eat(".pragma")) {
      Rest = Rest.split(';').second;
      return true;
    }
    return parseStatement();
  }

  bool parseDeclaration() {
    if (!eat("."))
      return false;
    std::optional<Type> Declared = Type::parse(word());
    if (!Declared)
      return false;
    auto Declare = [&](const std::string &Name) {
      Scopes.back()[Name] = Result.RegisterBits.size();
      Result.RegisterBits.push_back(Declared->bits());
    };
    do {
      std::string Name = word();
      if (Name.empty())
        return false;
      if (!eat("<")) {
        Declare(Name);
        continue;
      }
      unsigned Count = 0;
      if (!to_integer(word(), Count, 10) || Count > MaxRegisters || !eat(">"))
        return false;
      for (unsigned I = 0; I < Count; ++I)
        Declare(Name + utostr(I));
    } while (eat(","));
    return Result.RegisterBits.size() <= MaxRegisters && eat(";");
  }

  bool parseStatement() {
    Statement New;
    if (eat("@") && !parseAtom(New.Guard.emplace()))
      return false;
    New.Mnemonic = word();
    if (New.Mnemonic.empty() || New.Mnemonic.front() == '.')
      return false;
    if (eat(":")) {
      New.Label = New.Mnemonic;
    } else {
      splitMnemonic(New);
      if (!eat(";") && !(parseList(New.Operands, 0) && eat(";")))
        return false;
    }
    Result.Statements.push_back(std::move(New));
    return true;
  }

  static void splitMnemonic(Statement &New) {
    auto [Opcode, Suffixes] = StringRef(New.Mnemonic).split('.');
    New.Opcode = Opcode.str();
    for (StringRef Suffix : split(Suffixes, '.')) {
      if (std::optional<Type> Parsed = Type::parse(Suffix))
        New.Types.push_back(*Parsed);
      else if (!Suffix.empty())
        New.Modifiers.push_back(Suffix.str());
    }
  }

  bool parseList(std::vector<Operand> &Into, unsigned Depth) {
    do {
      if (!parseOperand(Into.emplace_back(), Depth))
        return false;
    } while (eat(","));
    return true;
  }

  bool parseOperand(Operand &Op, unsigned Depth) {
    if (Depth > MaxNesting)
      return false;
    if (eat("{")) {
      Op.Kind = Operand::List;
      return parseList(Op.Parts, Depth + 1) && eat("}");
    }
    if (eat("["))
      return parseAddress(Op, Depth);
    if (!parseAtom(Op))
      return false;
    if (!eat("|"))
      return true;
    Operand Both;
    Both.Kind = Operand::Pair;
    Both.Parts.push_back(std::move(Op));
    Op = std::move(Both);
    return parseAtom(Op.Parts.emplace_back());
  }

  bool parseAddress(Operand &Op, unsigned Depth) {
    Op.Kind = Operand::Address;
    if (!parseAtom(Op.Parts.emplace_back()))
      return false;
    while (eat("+") || Rest.starts_with("-")) {
      Operand Offset;
      if (!parseAtom(Offset))
        return false;
      // An offset may also be an operand with the constraint "n". That is a
      // constant too, but only the call knows its value, so it is kept as a
      // part.
      if (Offset.Kind == Operand::Integer)
        Op.Value += Offset.Value;
      else
        Op.Parts.push_back(std::move(Offset));
    }
    if (eat(",")) {
      Operand &Coordinates = Op.Parts.emplace_back();
      Coordinates.Kind = Operand::List;
      if (!parseList(Coordinates.Parts, Depth + 1))
        return false;
    }
    return eat("]");
  }

  bool parseAtom(Operand &Op) {
    Op.Negated = eat("!");
    bool Minus = eat("-");
    if (!Minus && !Rest.starts_with("$$") && eat("$"))
      return parseArgument(Op);
    Op.Text = word();
    if (Op.Text.empty())
      return false;
    if (isDigit(Op.Text.front()))
      return parseNumber(Op, Minus);
    Op.Kind = Op.Text == "_" ? Operand::Discard : Operand::Name;
    for (const StringMap<unsigned> &Scope : Scopes)
      if (auto Found = Scope.find(Op.Text); Found != Scope.end()) {
        Op.Kind = Operand::Register;
        Op.Value = Found->second;
      }
    return !Minus;
  }

  bool parseArgument(Operand &Op) {
    Op.Kind = Operand::Argument;
    bool Braced = Rest.consume_front("{");
    if (Rest.consumeInteger(10, Op.Value))
      return false;
    return !Braced || Rest.consume_front("}");
  }

  static bool parseNumber(Operand &Op, bool Minus) {
    StringRef Digits = Op.Text;
    Op.Kind = StringSwitch<Operand::KindTy>(Digits.take_front(2).lower())
                  .Case("0f", Operand::Single)
                  .Case("0d", Operand::Double)
                  .Default(Operand::Integer);
    if (Op.Kind != Operand::Integer)
      return !Minus && to_integer(Digits.drop_front(2), Op.Value, 16);
    if (Digits.contains('.')) {
      double Real = 0;
      if (Digits.getAsDouble(Real))
        return false;
      Op.Kind = Operand::Double;
      Op.Value = bit_cast<uint64_t>(Minus ? -Real : Real);
      return true;
    }
    Digits.consume_back("U");
    if (!to_integer(Digits, Op.Value))
      return false;
    Op.Value = Minus ? -Op.Value : Op.Value;
    return true;
  }

  StringRef Rest;
  Program Result;
  std::vector<StringMap<unsigned>> Scopes{1};
};

} // namespace

Expected<Program> parse(StringRef Text) { return Parser(Text).run(); }

} // namespace gputaint::ptx
