//===- Arithmetic.h - The numbers that an instruction works on --*- C++ -*-===//
//
// An Effect says which bytes a result depends on, whatever their values are.
// But in some instructions one operand's value can make another's irrelevant,
// as a zero does in a product. An Arithmetic describes such an instruction
// closely enough for shadow/Zeros.cpp to test for that at run time.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_ARITHMETIC_H
#define GPUTAINT_PASSES_TARGET_ARITHMETIC_H

#include "llvm/ADT/APFloat.h"
#include "llvm/IR/InstrTypes.h"

#include <optional>

namespace gputaint {

class Target;

/// Describes an instruction that computes each lane of its result by combining
/// some pairs of numbers from Left and Right, and then adding one number from
/// each of the Addends.
struct Arithmetic {
  enum FormTy : uint8_t { And, Or, Product, Quotient, Sum, MultiplyAdd };

  /// A value that is read as a row of numbers, the lowest bits first.
  struct Numbers {
    llvm::Value *Holder = nullptr;
    unsigned Bits = 0;
    /// The floating-point format of the numbers, or null if they are integers.
    const llvm::fltSemantics *Format = nullptr;
    /// How many numbers at the start of the row are not used.
    unsigned Skipped = 0;
  };

  /// Describes an instruction of \p Form whose \p Operands are divided evenly
  /// among \p Lanes lanes of \p Pairs pairs each. The numbers' formats follow
  /// from the operands' types. Returns std::nullopt if the operands do not fit.
  static std::optional<Arithmetic> of(FormTy Form,
                                      llvm::ArrayRef<llvm::Value *> Operands,
                                      unsigned Lanes, unsigned Pairs = 1);

  bool isBitwise() const { return Form == And || Form == Or; }
  bool isFloat() const { return (Pairs ? Left : Addends.front()).Format; }

  FormTy Form;
  unsigned Lanes;
  /// The number of pairs for each lane. A dot product has several, and a plain
  /// sum has none.
  unsigned Pairs;
  Numbers Left, Right;
  llvm::SmallVector<Numbers, 2> Addends;
};

/// Says which operations inside inline assembly tracking must see one by one,
/// so that the assembly has to be taken apart. Integer products and logic are
/// always wanted.
struct ArithmeticWanted {
  bool Floats = false, Divisions = false;
};

/// A row of a target's table of arithmetic intrinsics.
struct ArithmeticRule {
  /// The starts of the names that the rule applies to, with spaces between
  /// them.
  llvm::StringLiteral Prefixes;
  Arithmetic::FormTy Form;
  unsigned Pairs = 1;
};

/// Whether \p Name starts with one of \p Prefixes, which spaces separate.
bool startsWithAny(llvm::StringRef Name, llvm::StringRef Prefixes);

/// Describes \p Call by the first of \p Rules that matches \p Name, or returns
/// std::nullopt. Operands of type i1 are left out, since they only select a
/// variant of the instruction.
std::optional<Arithmetic> applyRules(llvm::ArrayRef<ArithmeticRule> Rules,
                                     llvm::StringRef Name,
                                     const llvm::CallBase &Call);

/// Describes \p I, or returns std::nullopt if it has none of the forms in
/// Arithmetic::FormTy. Sums and quotients count only in floating point, since
/// no integer decides one alone.
std::optional<Arithmetic> arithmeticOf(const llvm::Instruction &I,
                                       const Target &T);

} // namespace gputaint

#endif
