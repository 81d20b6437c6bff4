//===- Parser.h - Inline PTX as a list of statements ------------*- C++ -*-===//

#ifndef GPUTAINT_PTX_PARSER_H
#define GPUTAINT_PTX_PARSER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gputaint::ptx {

struct Operand {
  enum KindTy : uint8_t {
    Argument, ///< `$N`. Value is N.
    Register, ///< Declared by `.reg`. Value indexes Program::RegisterBits.
    Name,     ///< A special register, a label, or something declared elsewhere.
    Integer,  ///< Value holds the number.
    Single,   ///< `0f...`. Value holds the bits.
    Double,   ///< `0d...` or a decimal fraction. Value holds the bits.
    List,     ///< `{a, b}`, in Parts.
    Pair,     ///< `a|p`, in Parts.
    Address,  ///< `[base+offset]`. Parts starts with the base; Value is offset.
    Discard,  ///< `_`.
  };

  KindTy Kind = Discard;
  bool Negated = false;
  uint64_t Value = 0;
  std::string Text;
  std::vector<Operand> Parts;
};

/// A fundamental type, such as `.u32` or `.f16x2`.
struct Type {
  enum KindTy : uint8_t { Bits, Unsigned, Signed, Float, BFloat, Predicate };

  KindTy Kind = Bits;
  unsigned LaneBits = 0;
  unsigned Lanes = 1;

  static std::optional<Type> parse(llvm::StringRef Name);
  unsigned bits() const { return LaneBits * Lanes; }
  bool isSigned() const { return Kind == Signed; }
  bool isFloat() const { return Kind == Float || Kind == BFloat; }
};

/// One instruction, or one label (then Opcode is empty).
struct Statement {
  std::string Label;
  std::optional<Operand> Guard;
  std::string Opcode;
  /// What follows the opcode, without dots, less the fundamental types.
  std::vector<std::string> Modifiers;
  std::vector<Type> Types;
  std::vector<Operand> Operands;
  /// The opcode with its modifiers and types, for messages.
  std::string Mnemonic;

  bool has(llvm::StringRef Modifier) const;
};

struct Program {
  /// The width of each declared register. Scopes are already resolved.
  std::vector<unsigned> RegisterBits;
  std::vector<Statement> Statements;
  /// Whether later assembly can see a register or a scope of this.
  bool LeavesScope = false;
};

/// Parses the template string of an LLVM inline-assembly call.
llvm::Expected<Program> parse(llvm::StringRef Text);

} // namespace gputaint::ptx

#endif
