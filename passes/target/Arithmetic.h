//===- Arithmetic.h - The numbers that an instruction works on --*- C++ -*-===//
//
// An Effect says which bytes a result depends on, whatever their values. This
// says more about the instructions in which one operand's value can make
// another's irrelevant, as a zero does in a product.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_ARITHMETIC_H
#define GPUTAINT_PASSES_TARGET_ARITHMETIC_H

#include "llvm/ADT/APFloat.h"
#include "llvm/IR/InstrTypes.h"

#include <optional>

namespace gputaint {

class Target;

/// Each lane of the result combines some pairs of numbers from Left and Right,
/// and then adds one number from each of the Addends.
struct Arithmetic {
  enum FormTy : uint8_t { And, Or, Product, Quotient, Sum, MultiplyAdd };

  /// A value that is read as a row of numbers, the lowest bits first.
  struct Numbers {
    llvm::Value *Holder = nullptr;
    unsigned Bits = 0;
    /// This is null for integers.
    const llvm::fltSemantics *Format = nullptr;
    /// How many numbers at the start of the row are not used.
    unsigned Skipped = 0;
  };

  /// Divides \p Operands evenly among the lanes and pairs. Their formats follow
  /// from their types. Returns nothing if they do not fit \p Form.
  static std::optional<Arithmetic> of(FormTy Form,
                                      llvm::ArrayRef<llvm::Value *> Operands,
                                      unsigned Lanes, unsigned Pairs = 1);

  bool isBitwise() const { return Form == And || Form == Or; }
  bool isFloat() const { return (Pairs ? Left : Addends.front()).Format; }

  FormTy Form;
  unsigned Lanes;
  /// A dot product has several pairs for each lane, and a plain sum has none.
  unsigned Pairs;
  Numbers Left, Right;
  llvm::SmallVector<Numbers, 2> Addends;
};

/// The arithmetic that tracking must see instruction by instruction, besides
/// that of integers.
struct ArithmeticWanted {
  bool Floats = false, Divisions = false;
};

/// A row of a target's table of arithmetic intrinsics.
struct ArithmeticRule {
  /// Each matches the start of an intrinsic's name.
  llvm::StringLiteral Prefixes;
  Arithmetic::FormTy Form;
  unsigned Pairs = 1;
};

/// Whether \p Name starts with one of \p Prefixes, which spaces separate.
bool startsWithAny(llvm::StringRef Name, llvm::StringRef Prefixes);

/// Applies the first of \p Rules that matches \p Name. Operands that are truth
/// values only say how to compute, and are left out.
std::optional<Arithmetic> applyRules(llvm::ArrayRef<ArithmeticRule> Rules,
                                     llvm::StringRef Name,
                                     const llvm::CallBase &Call);

/// Returns nothing unless \p I has one of the forms. Sums and quotients count
/// only in floating point.
std::optional<Arithmetic> arithmeticOf(const llvm::Instruction &I,
                                       const Target &T);

} // namespace gputaint

#endif
