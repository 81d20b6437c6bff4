//===- Intervals.cpp - The values that a term can have --------------------===//
//
// Each operation is computed in 128 bits, where it cannot overflow. If the
// result does not fit the term's own width, the real value may have wrapped
// around, and so can be anything.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Intervals.h"

#include <algorithm>
#include <bit>

namespace gputaint {

using abi::Term;

namespace {

using Wide = __int128;

constexpr Interval Empty{1, 0};

/// Converts exact bounds to an interval of \p Bits bit numbers. With
/// \p CannotWrap, overflow is undefined, so bounds that do not fit are clamped.
Interval fit(Wide Least, Wide Greatest, unsigned Bits,
             bool CannotWrap = false) {
  Interval All = everyValue(Bits);
  if (Least > Greatest)
    return Empty;
  bool Fits = Least >= All.Least && Greatest <= All.Greatest,
       PartlyFits = Greatest >= All.Least && Least <= All.Greatest;
  if (!Fits && !(CannotWrap && PartlyFits))
    return All;
  return {int64_t(std::max<Wide>(Least, All.Least)),
          int64_t(std::min<Wide>(Greatest, All.Greatest))};
}

/// Bounds an operation whose extreme results come from the extremes of its
/// operands, by applying it to the four combinations.
template <typename Fn>
Interval corners(Interval A, Interval B, const Term &T, Fn Apply) {
  auto [Least, Greatest] = std::minmax<Wide>(
      {Apply(A.Least, B.Least), Apply(A.Least, B.Greatest),
       Apply(A.Greatest, B.Least), Apply(A.Greatest, B.Greatest)});
  return fit(Least, Greatest, T.Bits, T.Value != 0);
}

Interval either(Interval A, Interval B) {
  if (A.isEmpty() || B.isEmpty())
    return A.isEmpty() ? B : A;
  return {std::min(A.Least, B.Least), std::max(A.Greatest, B.Greatest)};
}

Interval both(Interval A, Interval B) {
  return {std::max(A.Least, B.Least), std::min(A.Greatest, B.Greatest)};
}

/// Returns an upper bound for the \p Bits bit numbers in \p A, read as
/// unsigned.
Wide greatestUnsigned(Interval A, unsigned Bits) {
  return A.Least >= 0 ? A.Greatest : (Wide(1) << Bits) - 1;
}

Interval divide(const Term &T, Interval A, Interval B) {
  bool IsSigned = T.Op == Term::SDiv || T.Op == Term::SRem;
  if (B.Least <= 0)
    return everyValue(T.Bits);
  if (T.Op == Term::SDiv || T.Op == Term::UDiv)
    return IsSigned || A.Least >= 0
               ? corners(A, B, T, [](Wide X, Wide Y) { return X / Y; })
               : fit(0, greatestUnsigned(A, T.Bits) / B.Least, T.Bits);
  if (A.Least < 0)
    return {IsSigned ? 1 - B.Greatest : 0, B.Greatest - 1};
  if (B.Least == B.Greatest && A.Least / B.Least == A.Greatest / B.Least)
    return {A.Least % B.Least, A.Greatest % B.Least};
  return {0, std::min(A.Greatest, B.Greatest - 1)};
}

Interval shift(const Term &T, Interval A, Interval B) {
  if (B.Least < 0 || B.Greatest >= T.Bits)
    return everyValue(T.Bits);
  if (T.Op == Term::Shl)
    return corners(A, B, T, [](Wide X, Wide Y) { return X * (Wide(1) << Y); });
  if (T.Op == Term::AShr || A.Least >= 0)
    return corners(A, B, T, [](Wide X, Wide Y) { return X >> Y; });
  return fit(0, greatestUnsigned(A, T.Bits) >> B.Least, T.Bits);
}

Interval bitwise(const Term &T, Interval A, Interval B) {
  if (A.Least == A.Greatest && B.Least == B.Greatest) {
    int64_t Exact = T.Op == Term::And  ? A.Least & B.Least
                    : T.Op == Term::Or ? A.Least | B.Least
                                       : A.Least ^ B.Least;
    return {Exact, Exact};
  }
  if (T.Op == Term::And) {
    if (A.Least < 0 && B.Least < 0)
      return everyValue(T.Bits);
    // A mask that only clears low bits is monotonic, so it can be applied to
    // both bounds.
    if (B.Least == B.Greatest && std::has_single_bit(-uint64_t(B.Least)))
      return {A.Least & B.Least, A.Greatest & B.Least};
    return {0, int64_t(std::min(greatestUnsigned(A, T.Bits),
                                greatestUnsigned(B, T.Bits)))};
  }
  if (A.Least < 0 || B.Least < 0)
    return everyValue(T.Bits);
  auto Width = std::bit_width(uint64_t(A.Greatest | B.Greatest));
  return {T.Op == Term::Or ? std::max(A.Least, B.Least) : 0,
          int64_t((uint64_t(1) << Width) - 1)};
}

/// Bounds a loop counter, from its \p Start, its \p Step and a bound on its
/// \p Later values. A counter that only rises and cannot wrap is never below
/// its start, and likewise for one that only falls.
Interval count(const Term &T, Interval Start, Interval Step, Interval Later) {
  if (Start.isEmpty() || Step.isEmpty() || Later.isEmpty())
    return Start;
  Interval Values = either(Start, Later), All = everyValue(T.Bits);
  if (Step.Least >= 0 &&
      (T.Value || Wide(Values.Greatest) + Step.Greatest <= All.Greatest))
    Values.Least = Start.Least;
  else if (Step.Greatest <= 0 &&
           (T.Value || Wide(Values.Least) + Step.Least >= All.Least))
    Values.Greatest = Start.Greatest;
  return Values;
}

Interval convert(const Term &T, Interval A, unsigned FromBits) {
  if (A.isEmpty())
    return A;
  if (T.Op == Term::UpTo)
    return {0, A.Least >= 0 ? A.Greatest : everyValue(T.Bits).Greatest};
  if (T.Op == Term::ZExt && A.Least < 0)
    return fit(0, greatestUnsigned(A, FromBits), T.Bits);
  return fit(A.Least, A.Greatest, T.Bits);
}

Interval combine(const Term &T, Interval A, Interval B) {
  if (A.isEmpty() || B.isEmpty())
    return Empty;
  switch (T.Op) {
  case Term::Add:
    return corners(A, B, T, [](Wide X, Wide Y) { return X + Y; });
  case Term::Sub:
    return corners(A, B, T, [](Wide X, Wide Y) { return X - Y; });
  case Term::Mul:
    return corners(A, B, T, [](Wide X, Wide Y) { return X * Y; });
  case Term::SDiv:
  case Term::UDiv:
  case Term::SRem:
  case Term::URem:
    return divide(T, A, B);
  case Term::Shl:
  case Term::AShr:
  case Term::LShr:
    return shift(T, A, B);
  case Term::And:
  case Term::Or:
  case Term::Xor:
    return bitwise(T, A, B);
  case Term::SMax:
    return {std::max(A.Least, B.Least), std::max(A.Greatest, B.Greatest)};
  case Term::UMin:
    if (A.Least < 0 || B.Least < 0)
      return fit(
          0, std::min(greatestUnsigned(A, T.Bits), greatestUnsigned(B, T.Bits)),
          T.Bits);
    [[fallthrough]];
  case Term::SMin:
    return {std::min(A.Least, B.Least), std::min(A.Greatest, B.Greatest)};
  case Term::Both:
    return both(A, B);
  case Term::AtMostUnsigned:
    if (B.Least < 0)
      return A;
    A.Least = std::max<int64_t>(A.Least, 0);
    [[fallthrough]];
  case Term::AtMost:
    return fit(A.Least, std::min<Wide>(A.Greatest, Wide(B.Greatest) + T.Value),
               T.Bits);
  case Term::Except:
    if (B.Least != B.Greatest)
      return A;
    return fit(Wide(A.Least) + (A.Least == B.Least),
               Wide(A.Greatest) - (A.Greatest == B.Least), T.Bits);
  case Term::AtLeastUnsigned:
    if (A.Least < 0 || B.Least < 0)
      return A;
    [[fallthrough]];
  case Term::AtLeast:
    return fit(std::max<Wide>(A.Least, Wide(B.Least) + T.Value), A.Greatest,
               T.Bits);
  default:
    return everyValue(T.Bits);
  }
}

} // namespace

void evaluate(std::span<const Term> Terms, std::span<Interval> Values) {
  for (size_t I = 0; I < Terms.size(); ++I) {
    const Term &T = Terms[I];
    if (isLaunchValue(T))
      continue;
    if (T.Op == Term::Any)
      Values[I] = everyValue(T.Bits);
    else if (T.Op == Term::Constant)
      Values[I] = {T.Value, T.Value};
    else if (T.Op == Term::Resize || T.Op == Term::ZExt || T.Op == Term::UpTo)
      Values[I] = convert(T, Values[T.A], Terms[T.A].Bits);
    else if (T.Op == Term::Either)
      Values[I] = either(Values[T.A], Values[T.B]);
    else if (T.Op == Term::Counter)
      Values[I] = count(T, Values[T.A], Values[T.B], Values[T.C]);
    else
      Values[I] = combine(T, Values[T.A], Values[T.B]);
  }
}

} // namespace gputaint
