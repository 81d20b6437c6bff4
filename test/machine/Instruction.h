//===- Instruction.h - One sm_90 instruction, decoded ---------------------------------*- C++ -*-===//
//
// nvdisasm prints an instruction as `@GUARD OPCODE.MODIFIER.MODIFIER OPERAND, OPERAND`. The tables
// of Forms list every such shape that the runner knows, each with the function that executes it.
// The decoder refuses what no row allows, so a function never meets a modifier that it ignores by
// accident. To add an instruction, add a row and a test.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_INSTRUCTION_H
#define GPUTAINT_TEST_MACHINE_INSTRUCTION_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string_view>

namespace gputaint::machine {

class Step;

constexpr unsigned InstructionBytes = 16;
/// The last register of each file is a constant: RZ and URZ are zero, and PT and UPT are true.
constexpr uint8_t ZeroRegister = 255, ZeroUniform = 63, TruePredicate = 7;
constexpr unsigned ConvergenceBarriers = 16, ConstantBanks = 18;

/// The name of a modifier or a special register, hashed so that it compares as one number.
class Name {
public:
  constexpr Name(std::string_view Text = "") {
    for (char Letter : Text)
      Hash = (Hash ^ Letter) * 0x100000001b3;
  }
  consteval Name(const char *Text) : Name(std::string_view(Text)) {}
  bool operator==(const Name &) const = default;

private:
  uint64_t Hash = 0xcbf29ce484222325;
};

/// A row of a table that gives each of several modifiers a meaning.
template <typename T> struct Meaning {
  Name Modifier;
  T Value;
};

struct Operand {
  enum KindTy : uint8_t {
    Register,
    Uniform,
    Predicate,
    UniformPredicate,
    Immediate,
    Constant,
    Address,
    Special,
    Barrier,
    AllPredicates,
  };

  KindTy Kind = Register;
  /// The register's number. An Address or a Constant lies at register Number times Scale, plus
  /// uniform register UniformNumber, plus Value.
  uint8_t Number = ZeroRegister, UniformNumber = ZeroUniform, Scale = 1, Bank = 0;
  bool Negated = false, Inverted = false, Absolute = false;
  /// Whether the register of a global address is a 32-bit offset, and not the first of a pair.
  bool Narrow = false;
  /// False if the operand is optional and the instruction leaves it out.
  bool Present = true;
  /// The name of a Special register, or the part of another register that is meant, such as `B1`.
  Name Part;
  uint64_t Value = 0;
};

/// One row of the tables: a shape of instruction, and the function that executes it.
struct Form {
  /// The opcodes and the modifiers that the row allows, each list separated by spaces.
  llvm::StringLiteral Opcodes, Modifiers;
  /// A letter for each operand. A capital marks one that may be left out.
  ///
  ///   d  a destination register             v, V  a register, constant or immediate (else zero)
  ///   i  a value that allows - and ~        f     a value that allows - and |x|
  ///   y  like f, or a part of a register    h     two halves, or two immediates that give them
  ///   p  a predicate                        P, N  a predicate (else true, else false)
  ///   g  a predicate, or a register's sign  x     all predicates, as one value
  ///   a  an address                         c     a place in a constant bank
  ///   s  a special register                 b     a convergence barrier
  ///   t  an immediate or a label            r     a register
  llvm::StringLiteral Operands;
  void (*Execute)(Step &);
  /// If set, the instruction does nothing when its guard is false in every lane.
  bool NeedsActiveLane = true;
};

llvm::ArrayRef<Form> controlForms();
llvm::ArrayRef<Form> conversionForms();
llvm::ArrayRef<Form> floatForms();
llvm::ArrayRef<Form> halfForms();
llvm::ArrayRef<Form> integerForms();
llvm::ArrayRef<Form> laneForms();
llvm::ArrayRef<Form> memoryForms();

struct Instruction {
  const Form *Row = nullptr;
  Operand Guard;
  llvm::SmallVector<Name, 6> Modifiers;
  /// One operand for each letter of the row, whether nvdisasm printed it or not.
  llvm::SmallVector<Operand, 0> Operands;

  bool has(Name Modifier) const { return llvm::is_contained(Modifiers, Modifier); }

  /// Returns the meaning of the first of the instruction's modifiers that \p Table lists, after
  /// passing over \p Skip of those.
  template <typename T, size_t Size>
  std::optional<T> choose(const Meaning<T> (&Table)[Size], unsigned Skip = 0) const {
    for (Name Modifier : Modifiers)
      for (const Meaning<T> &Entry : Table)
        if (Entry.Modifier == Modifier && Skip-- == 0)
          return Entry.Value;
    return std::nullopt;
  }
};

/// Returns the value of an expression over labels and symbols, or std::nullopt if one is unknown.
using Resolver = llvm::function_ref<std::optional<uint64_t>(llvm::StringRef Expression)>;

/// Decodes nvdisasm's \p Text. Floating-point immediates come from \p Encoding, the instruction's
/// first eight bytes, because the text leaves out the payload of a NaN.
llvm::Expected<Instruction> decode(llvm::StringRef Text, uint64_t Encoding, Resolver Resolve);

} // namespace gputaint::machine

#endif
