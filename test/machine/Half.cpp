//===- Half.cpp - Arithmetic on pairs of 16-bit numbers ---------------------------------------===//
//
// A register holds two halves, or with .BF16_V2 two bfloat16 numbers. The modifier .MMA only picks
// the unit that does the work.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Numbers.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

constexpr RoundingMode Nearest = RoundingMode::NearestTiesToEven;
constexpr uint16_t QuietNaN = INT16_MAX;

const fltSemantics &formatOf(const Step &S) {
  return S.has("BF16_V2") ? APFloat::BFloat() : APFloat::IEEEhalf();
}

APFloat unpack(const fltSemantics &Format, uint32_t Pair, unsigned Half) {
  return {Format, APInt(16, uint16_t(Pair >> (16 * Half)))};
}

uint32_t pack(const APFloat &X, unsigned Half) {
  return uint32_t(X.isNaN() ? QuietNaN : X.bitcastToAPInt().getZExtValue()) << (16 * Half);
}

/// Reads an operand, and applies its choice of halves and its signs.
Words pairs(const Step &S, unsigned Index) {
  auto Arrange = [O = S[Index]](uint32_t X) {
    uint16_t Low = O.Part == "H1_H1" ? X >> 16 : X, High = O.Part == "H0_H0" ? X : X >> 16;
    return withSign(O, Low) | uint32_t(withSign(O, High)) << 16;
  };
  return lanewise(Arrange, S.bits(Index));
}

/// Returns one \p Half of an operand. A float holds either format exactly.
PerLane<float> widened(const Step &S, unsigned Index, unsigned Half) {
  const fltSemantics &Format = formatOf(S);
  return lanewise([&](uint32_t X) { return unpack(Format, X, Half).convertToFloat(); },
                  pairs(S, Index));
}

/// Sets each half of the destination to the result of \p Compute, which gets the lane's number and
/// the matching halves of the \p Inputs.
template <typename Fn, typename... T> void setHalves(Step &S, Fn Compute, const T &...Inputs) {
  const fltSemantics &Format = formatOf(S);
  APFloat Zero = APFloat::getZero(Format), One = APFloat::getOne(Format);
  bool Saturates = S.has("SAT"), Rectifies = S.has("RELU");
  Words Result{};
  forEachLane(S.Active, [&](unsigned Lane) {
    for (unsigned Half : {0, 1}) {
      APFloat X = Compute(Lane, unpack(Format, Inputs[Lane], Half)...);
      if (Saturates)
        X = X > Zero ? minimum(X, One) : Zero;
      Result[Lane] |= pack(Rectifies ? maximum(X, Zero) : X, Half);
    }
  });
  S.set(0, Result);
}

void add(Step &S) {
  setHalves(
      S, [](unsigned, const APFloat &A, const APFloat &B) { return A + B; }, pairs(S, 1),
      pairs(S, 2));
}

/// HADD2.F32 is how the compiler converts a half to a float.
void addToSingle(Step &S) {
  S.setSingle(0, lanewise(std::plus(), widened(S, 1, 0), widened(S, 2, 0)));
}

void multiply(Step &S) {
  setHalves(
      S, [](unsigned, const APFloat &A, const APFloat &B) { return A * B; }, pairs(S, 1),
      pairs(S, 2));
}

void multiplyAdd(Step &S) {
  // The compiler loads many constants as -0 * 0 + C, which is just C. That is common enough to be
  // worth a shortcut.
  auto IsZero = [](const Operand &O) {
    return O.Kind == Operand::Register && O.Number == ZeroRegister;
  };
  if (IsZero(S[1]) && S[1].Negated && IsZero(S[2]) && !S[2].Negated && !S.has("SAT") &&
      !S.has("RELU"))
    return S.set(0, pairs(S, 3));
  auto Compute = [](unsigned, APFloat A, const APFloat &B, const APFloat &C) {
    A.fusedMultiplyAdd(B, C, Nearest);
    return A;
  };
  setHalves(S, Compute, pairs(S, 1), pairs(S, 2), pairs(S, 3));
}

void extreme(Step &S) {
  auto Compute = [Least = S.predicate(3), KeepsNaN = S.has("NAN")](unsigned Lane, const APFloat &A,
                                                                   const APFloat &B) {
    if ((Least >> Lane & 1) != 0)
      return KeepsNaN ? minimum(A, B) : minimumnum(A, B);
    return KeepsNaN ? maximum(A, B) : maximumnum(A, B);
  };
  setHalves(S, Compute, pairs(S, 1), pairs(S, 2));
}

/// Compares one \p Half of operand \p First with the same half of the next operand, and joins the
/// outcome with the predicate that follows them.
Mask compareHalf(const Step &S, unsigned First, unsigned Half) {
  return join(S, compare(S, widened(S, First, Half), widened(S, First + 1, Half)), First + 2);
}

void compareToPredicates(Step &S) {
  Mask Low = compareHalf(S, 2, 0), High = compareHalf(S, 2, 1);
  S.setPredicate(0, Low);
  S.setPredicate(1, High);
}

void compareToRegister(Step &S) {
  uint32_t True = S.has("BF") ? pack(APFloat::getOne(formatOf(S)), 0) : UINT16_MAX;
  S.set(0, lanewise([&](uint32_t Low, uint32_t High) { return (Low | High << 16) * True; },
                    flags(compareHalf(S, 1, 0)), flags(compareHalf(S, 1, 1))));
}

constexpr Form Forms[] = {
    {"HADD2", "BF16_V2 SAT", "dhh", add},
    {"HADD2", "F32", "dhh", addToSingle},
    {"HMUL2", "BF16_V2 SAT", "dhh", multiply},
    {"HFMA2", "MMA BF16_V2 SAT RELU", "dhhh", multiplyAdd},
    {"HMNMX2", "BF16_V2 NAN", "dhhp", extreme},
    {"HSETP2", FLOAT_TESTS " " JOINS " BF16_V2", "pphhp", compareToPredicates},
    {"HSET2", FLOAT_TESTS " " JOINS " BF16_V2 BF", "dhhp", compareToRegister},
};

} // namespace

uint32_t addHalves(const fltSemantics &Format, uint32_t A, uint32_t B) {
  return pack(unpack(Format, A, 0) + unpack(Format, B, 0), 0) |
         pack(unpack(Format, A, 1) + unpack(Format, B, 1), 1);
}

ArrayRef<Form> halfForms() { return Forms; }

} // namespace gputaint::machine
