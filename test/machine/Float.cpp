//===- Float.cpp - Arithmetic in single and double precision ----------------------------------===//
//
// The host's own arithmetic gives the results, since both follow IEEE 754. Step applies the signs
// of the operands, and the modifiers that flush and saturate.
//
//===------------------------------------------------------------------------------------------===//

#include "emulator/exec/Rounding.h"
#include "test/machine/Numbers.h"

#include <numbers>

using namespace llvm;

namespace gputaint::machine {

namespace {

using emu::RoundedOp;

template <typename T> PerLane<T> read(const Step &S, unsigned Index) {
  if constexpr (std::is_same_v<T, float>)
    return S.single(Index);
  else
    return S.real(Index);
}

void write(Step &S, const PerLane<float> &Values) { S.setSingle(0, Values); }
void write(Step &S, const PerLane<double> &Values) { S.setPair(0, std::bit_cast<Longs>(Values)); }

template <typename T, RoundedOp Op> void arithmetic(Step &S) {
  PerLane<T> A = read<T>(S, 1), B = read<T>(S, 2), C = Op == RoundedOp::Fma ? read<T>(S, 3) : B;
  static constexpr Meaning<T> Scales[] = {{"M2", 2},   {"M4", 4},    {"M8", 8},
                                          {"D2", 0.5}, {"D4", 0.25}, {"D8", 0.125}};
  if (std::optional<T> Scale = Op == RoundedOp::Mul ? S.I.choose(Scales) : std::nullopt)
    A = lanewise([Factor = *Scale](T X) { return X * Factor; }, A);
  emu::Rounding Mode = rounding(S);
  auto Directed = [&](T X, T Y, T Z) {
    return emu::computeRounded<T>(uint32_t(Op), uint32_t(Mode), X, Y, Z);
  };
  auto Nearest = [](T X, T Y, T Z) {
    if (Op == RoundedOp::Fma)
      return std::fma(X, Y, Z);
    return Op == RoundedOp::Add ? X + Y : X * Y;
  };
  write(S,
        Mode == emu::Rounding::Nearest ? lanewise(Nearest, A, B, C) : lanewise(Directed, A, B, C));
}

/// Returns whether \p A, and not \p B, is the minimum if \p Least is set, or else the maximum. A
/// number wins over a NaN, and -0 is less than +0.
template <typename T> bool prefersFirst(bool Least, T A, T B) {
  if (std::isnan(A) || std::isnan(B))
    return !std::isnan(A);
  return Least == (A == B ? std::signbit(A) : A < B);
}

void extreme(Step &S) {
  auto Pick = [KeepsNaN = S.has("NAN")](uint32_t Least, float A, float B) {
    if (KeepsNaN && std::isunordered(A, B))
      return NAN;
    return prefersFirst(Least != 0, A, B) ? A : B;
  };
  S.setSingle(0, lanewise(Pick, flags(S.predicate(3)), S.single(1), S.single(2)));
}

/// Executes DSETP.MIN or DSETP.MAX, which stand in for a minimum or maximum of doubles. One
/// predicate says which operand to select, and another that both are NaN.
void compareForExtreme(Step &S) {
  PerLane<double> A = S.real(2), B = S.real(3);
  auto Prefers = [Least = S.has("MIN")](double X, double Y) { return prefersFirst(Least, X, Y); };
  auto AreNaN = [](double X, double Y) { return std::isnan(X) && std::isnan(Y); };
  Mask First = join(S, lanesWhere(Prefers, A, B), 4), Second = join(S, lanesWhere(AreNaN, A, B), 4);
  S.setPredicate(0, First);
  S.setPredicate(1, Second);
}

/// Executes FSEL. The compiler also uses it for the halves of a double, so it must keep every bit,
/// even of a NaN.
void select(Step &S) {
  auto Pick = [](uint32_t First, uint32_t A, uint32_t B) { return First ? A : B; };
  S.set(0, lanewise(Pick, flags(S.predicate(3)), std::bit_cast<Words>(S.single(1)),
                    std::bit_cast<Words>(S.single(2))));
}

template <typename T> void compareToPredicate(Step &S) {
  setOutcome(S, compare(S, read<T>(S, 2), read<T>(S, 3)));
}

void compareToRegister(Step &S) {
  uint32_t True = S.has("BF") ? std::bit_cast<uint32_t>(1.0F) : UINT32_MAX;
  Mask Outcome = join(S, compare(S, S.single(1), S.single(2)), 3);
  S.set(0, lanewise([&](uint32_t Holds) { return Holds * True; }, flags(Outcome)));
}

/// Executes FCHK, which says whether a division needs its slow path. NVIDIA does not publish the
/// rule. The slow path is right for all operands, so this asks for it whenever a step of the fast
/// one could leave the normal range.
void checkDivision(Step &S) {
  auto IsRisky = [](float Dividend, float Divisor) {
    constexpr int Margin = 100;
    if (!std::isnormal(Dividend) || !std::isnormal(Divisor))
      return true;
    int Above = std::ilogb(Dividend), Below = std::ilogb(Divisor);
    return std::max({std::abs(Above), std::abs(Below), std::abs(Above - Below)}) > Margin;
  };
  S.setPredicate(0, lanesWhere(IsRisky, S.single(1), S.single(2)));
}

/// Executes MUFU. The hardware approximates these functions, whereas the runner computes them in
/// double precision. Angles are in whole turns. A function whose name ends in 64H takes and gives
/// the upper half of a double.
void special(Step &S) {
  constexpr double Turn = 2 * std::numbers::pi;
  static constexpr Meaning<double (*)(double)> Functions[] = {
      {"RCP", [](double X) { return 1 / X; }},
      {"RCP64H", [](double X) { return 1 / X; }},
      {"RSQ", [](double X) { return 1 / std::sqrt(X); }},
      {"RSQ64H", [](double X) { return 1 / std::sqrt(X); }},
      {"SQRT", [](double X) { return std::sqrt(X); }},
      {"EX2", [](double X) { return std::exp2(X); }},
      {"LG2", [](double X) { return std::log2(X); }},
      {"SIN", [](double X) { return std::sin(X * Turn); }},
      {"COS", [](double X) { return std::cos(X * Turn); }},
      {"TANH", [](double X) { return std::tanh(X); }},
  };
  double (*Function)(double) = S.choose(Functions);
  if (S.has("RCP64H") || S.has("RSQ64H")) {
    auto Compute = [&](uint32_t High) {
      auto X = std::bit_cast<double>(Make_64(withSign(S[1], High), 0));
      return Hi_32(std::bit_cast<uint64_t>(Function(X)));
    };
    return S.set(0, lanewise(Compute, S.bits(1)));
  }
  auto Compute = [&, Flushes = !S.has("TANH")](float X) {
    return Flushes ? flushed(float(Function(flushed(X)))) : float(Function(X));
  };
  S.setSingle(0, lanewise(Compute, S.single(1)));
}

constexpr Form Forms[] = {
    {"FADD", ROUNDINGS " FTZ SAT", "dff", arithmetic<float, RoundedOp::Add>},
    {"FMUL", ROUNDINGS " FTZ SAT M2 M4 M8 D2 D4 D8", "dff", arithmetic<float, RoundedOp::Mul>},
    {"FFMA", ROUNDINGS " FTZ SAT", "dfff", arithmetic<float, RoundedOp::Fma>},
    {"DADD", ROUNDINGS, "dff", arithmetic<double, RoundedOp::Add>},
    {"DMUL", ROUNDINGS, "dff", arithmetic<double, RoundedOp::Mul>},
    {"DFMA", ROUNDINGS, "dfff", arithmetic<double, RoundedOp::Fma>},
    {"FMNMX", "FTZ NAN", "dffp", extreme},
    {"FSEL", "FTZ", "dffp", select},
    {"FSET", FLOAT_TESTS " " JOINS " BF FTZ", "dffp", compareToRegister},
    {"FSETP", FLOAT_TESTS " " JOINS " FTZ", "ppffp", compareToPredicate<float>},
    {"DSETP", FLOAT_TESTS " " JOINS, "ppffp", compareToPredicate<double>},
    {"DSETP", "MIN MAX " JOINS, "ppffp", compareForExtreme},
    {"FCHK", "", "pff", checkDivision},
    {"MUFU", "RCP RCP64H RSQ RSQ64H SQRT EX2 LG2 SIN COS TANH", "df", special},
};

} // namespace

ArrayRef<Form> floatForms() { return Forms; }

} // namespace gputaint::machine
