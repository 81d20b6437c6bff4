//===- Parser.h - Inline PTX as a list of statements ------------*- C++ -*-===//
//
// CUDA's libraries are full of inline PTX, which LLVM treats as opaque text.
// This folder gives that text a structure, for both the pass and the emulator:
//
//   text --parse()--> Program --Expander--> a function in IR
//
// The parts of a statement are named as follows:
//
//   @!p    ld     .global    .u32   $0, [$1+4];
//   Guard  Opcode Modifiers  Types  Operands
//          '------ Mnemonic -----'
//
// The parser knows PTX's syntax, but not what any opcode means. Each user has
// its own table of that: the pass for taint, and the emulator for values.
// Matrix.h, Images.h and OcklImages.h describe the operands of the instructions
// that are too complex to decode twice.
//
//===----------------------------------------------------------------------===//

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
  /// The words that follow the opcode, without their dots. Those that name a
  /// fundamental type are in Types instead.
  std::vector<std::string> Modifiers;
  std::vector<Type> Types;
  std::vector<Operand> Operands;
  /// The opcode with its modifiers and types, for messages.
  std::string Mnemonic;

  bool has(llvm::StringRef Modifier) const;
};

struct Program {
  /// The width of each register that the text declares. Registers of the same
  /// name in different scopes have different entries.
  std::vector<unsigned> RegisterBits;
  std::vector<Statement> Statements;
  /// Whether the text declares a register, or opens or closes a scope, that
  /// reaches beyond its own end, so that other assembly may depend on it.
  bool LeavesScope = false;
};

/// Parses the template string of an LLVM inline-assembly call. Returns an error
/// for malformed text, and for any directive but `.reg` and `.pragma`.
llvm::Expected<Program> parse(llvm::StringRef Text);

} // namespace gputaint::ptx

#endif
