// Checks that the interval computed for a term of a kernel's summary contains every value that the
// term can have.

#include "runtime/host/Intervals.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>

using namespace gputaint;
using gputaint::abi::Term;

namespace {

/// Terms of 8 bits are few enough to try every pair of values.
constexpr uint8_t Bits = 8;

/// Returns nothing where LLVM leaves the result undefined, or a condition fails.
std::optional<int> exactly(Term::OpTy Op, int A, int B, int Value) {
  int UA = uint8_t(A), UB = uint8_t(B);
  auto If = [](bool Holds, int Result) { return Holds ? std::optional(Result) : std::nullopt; };
  auto Wrapping = [&](int Result) { return If(!Value || Result == int8_t(Result), Result); };
  switch (Op) {
  case Term::Add:
    return Wrapping(A + B);
  case Term::Sub:
    return Wrapping(A - B);
  case Term::Mul:
    return Wrapping(A * B);
  case Term::Shl:
    return UB < Bits ? Wrapping(A * (1 << UB)) : std::nullopt;
  case Term::SDiv:
    return If(B != 0, B ? A / B : 0);
  case Term::UDiv:
    return If(B != 0, B ? UA / UB : 0);
  case Term::SRem:
    return If(B != 0, B ? A % B : 0);
  case Term::URem:
    return If(B != 0, B ? UA % UB : 0);
  case Term::AShr:
    return If(UB < Bits, A >> (UB % Bits));
  case Term::LShr:
    return If(UB < Bits, UA >> (UB % Bits));
  case Term::And:
    return A & B;
  case Term::Or:
    return A | B;
  case Term::Xor:
    return A ^ B;
  case Term::SMin:
    return std::min(A, B);
  case Term::SMax:
    return std::max(A, B);
  case Term::UMin:
    return std::min(UA, UB);
  case Term::Both:
    return If(A == B, A);
  case Term::AtMost:
    return If(A <= B + Value, A);
  case Term::AtLeast:
    return If(A >= B + Value, A);
  case Term::AtMostUnsigned:
    return If(UA <= UB + Value, A);
  case Term::AtLeastUnsigned:
    return If(UA >= UB + Value, A);
  case Term::Except:
    return If(A != B, A);
  default:
    return Value ? A : B;
  }
}

Interval evaluated(Term::OpTy Op, Interval A, Interval B, int Value, Interval C = {}) {
  const Term Given{Term::Argument, Bits, 0, 0, 0, 0};
  const Term Terms[] = {Given, Given, Given, {Op, Bits, 0, 1, 2, Value}};
  Interval Values[] = {A, B, C, {}};
  evaluate(Terms, Values);
  return Values[3];
}

TEST(Intervals, HoldEveryResult) {
  std::mt19937 Random(1);
  auto Any = [&]() -> Interval {
    int Least = Random() % 2 ? int(Random() % 256) - 128 : int(Random() % 14) - 4;
    return {Least, std::min(127, Least + int(Random() % 3 ? Random() % 5 : Random() % 40))};
  };
  for (int Code = Term::Add; Code <= Term::Except; ++Code)
    for (int Trial = 0; Trial < 3000 && Code != Term::Resize && Code != Term::ZExt; ++Trial) {
      auto Op = Term::OpTy(Code);
      Interval A = Any(), B = Any();
      int Value = Op <= Term::Shl || Op >= Term::Either ? Trial % 2 : 0;
      if (Op == Term::AtMost || Op == Term::AtMostUnsigned)
        Value = -Value;
      Interval Found = evaluated(Op, A, B, Value);
      for (auto X = int(A.Least); X <= A.Greatest; ++X)
        for (auto Y = int(B.Least); Y <= B.Greatest; ++Y)
          if (std::optional Result = exactly(Op, X, Y, Value))
            ASSERT_TRUE(Found.Least <= int8_t(*Result) && int8_t(*Result) <= Found.Greatest)
                << "operation " << Code << " of " << X << " and " << Y;
    }
}

TEST(Intervals, ACounterStaysAboveItsStartUnlessItCanWrap) {
  EXPECT_EQ(evaluated(Term::Counter, {3, 5}, {4, 4}, 0, {-128, 99}), (Interval{3, 99}));
  EXPECT_EQ(evaluated(Term::Counter, {3, 5}, {40, 40}, 0, {-128, 99}), (Interval{-128, 99}));
  EXPECT_EQ(evaluated(Term::Counter, {3, 5}, {40, 40}, 1, {-128, 99}), (Interval{3, 99}));
  EXPECT_EQ(evaluated(Term::Counter, {50, 50}, {-1, -1}, 0, {0, 127}), (Interval{0, 50}));
}

} // namespace
