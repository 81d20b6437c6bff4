//===- Numbers.h - What the arithmetic instructions share ---------------------------*- C++ -*-===//
//
// The helpers for signs, rounding and comparisons that the tables of integer, float and half
// instructions all use.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_NUMBERS_H
#define GPUTAINT_TEST_MACHINE_NUMBERS_H

#include "emulator/exec/State.h"
#include "test/machine/Step.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>

/// Lists of modifiers that several rows allow.
#define ORDERED_TESTS "F LT EQ LE GT NE GE T"
#define FLOAT_TESTS ORDERED_TESTS " NUM NAN LTU EQU LEU GTU NEU GEU"
#define JOINS "AND OR XOR"
#define ROUNDINGS "RM RP RZ"

namespace gputaint::machine {

/// Applies the `|x|` and the `-` of \p O to the bits of a floating-point number.
template <typename T> T withSign(const Operand &O, T Bits) {
  constexpr T Sign = T(1) << ((8 * sizeof(T)) - 1);
  return (Bits & ~(O.Absolute ? Sign : 0)) ^ (O.Negated ? Sign : 0);
}

inline float flushed(float X) { return std::fabs(X) < 0x1p-126F ? std::copysign(0.0F, X) : X; }

inline emu::Rounding rounding(const Step &S) {
  using enum emu::Rounding;
  static constexpr Meaning<emu::Rounding> Modes[] = {
      {"RM", Down}, {"RP", Up}, {"RZ", Zero}, {"FLOOR", Down}, {"CEIL", Up}, {"TRUNC", Zero}};
  return S.I.choose(Modes).value_or(Nearest);
}

/// Returns the lanes in which the instruction's test, such as .LT, holds of \p A and \p B.
template <typename T> Mask compare(const Step &S, const PerLane<T> &A, const PerLane<T> &B) {
  // A test is the set of outcomes for which it holds.
  constexpr unsigned Less = 1, Equal = 2, Greater = 4, Unordered = 8;
  static constexpr Meaning<unsigned> Tests[] = {
      {"F", 0},
      {"LT", Less},
      {"EQ", Equal},
      {"LE", Less | Equal},
      {"GT", Greater},
      {"NE", Less | Greater},
      {"GE", Greater | Equal},
      {"NUM", Less | Equal | Greater},
      {"NAN", Unordered},
      {"LTU", Unordered | Less},
      {"EQU", Unordered | Equal},
      {"LEU", Unordered | Less | Equal},
      {"GTU", Unordered | Greater},
      {"NEU", Unordered | Less | Greater},
      {"GEU", Unordered | Greater | Equal},
      {"T", Unordered | Less | Equal | Greater},
  };
  unsigned Test = S.choose(Tests);
  auto Holds = [&](T X, T Y) {
    return Test & (X < Y ? Less : X == Y ? Equal : X > Y ? Greater : Unordered);
  };
  return lanesWhere(Holds, A, B);
}

/// Joins the \p Outcome of a test with predicate operand \p Index, by .AND, .OR or .XOR.
inline Mask join(const Step &S, Mask Outcome, unsigned Index) {
  Mask Other = S.predicate(Index);
  if (S.has("AND"))
    return Outcome & Other;
  return S.has("OR") ? Outcome | Other : Outcome ^ Other;
}

/// Writes the results of a comparison whose operands are `P, Q, A, B, R`. P gets the \p Outcome and
/// Q its opposite, each joined with the predicate R.
inline void setOutcome(Step &S, Mask Outcome) {
  Mask First = join(S, Outcome, 4), Second = join(S, ~Outcome, 4);
  S.setPredicate(0, First);
  S.setPredicate(1, Second);
}

/// Adds two pairs of 16-bit numbers of the given \p Format.
uint32_t addHalves(const llvm::fltSemantics &Format, uint32_t A, uint32_t B);

} // namespace gputaint::machine

#endif
