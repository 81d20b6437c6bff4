//===- Integer.cpp - Moves, integer arithmetic and logic --------------------------------------===//
//
// An opcode that starts with U is the same operation on the uniform registers.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Numbers.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

using Wide = unsigned __int128;

/// Applies the `-` or `~` of \p O to \p X as the hardware's adder does. That negates by inverting
/// the bits and adding one to the sum, so subtracting zero produces a carry.
uint64_t addend(const Operand &O, uint32_t X) {
  return O.Negated || O.Inverted ? uint64_t(~X) + O.Negated : X;
}

Longs addends(const Step &S, unsigned Index) {
  return lanewise([O = S[Index]](uint32_t X) { return addend(O, X); }, S.bits(Index));
}

/// Adds predicate operand \p Index to the \p Sums, as a carry.
void addCarry(const Step &S, unsigned Index, Longs &Sums) {
  forEachLane(S.predicate(Index), [&](unsigned Lane) { ++Sums[Lane]; });
}

/// Sets predicate operand \p Index in the lanes whose sum has a carry of at least \p Least.
void setCarry(Step &S, unsigned Index, const Longs &Sums, uint32_t Least = 1) {
  if (S[Index].Number != TruePredicate)
    S.setPredicate(Index, lanesWhere([&](uint64_t Sum) { return Hi_32(Sum) >= Least; }, Sums));
}

/// Extends \p Values to 64 bits: with zeros if the instruction has .U32, and otherwise with the
/// sign.
PerLane<int64_t> extended(const Step &S, const Words &Values) {
  if (S.has("U32"))
    return lanewise([](uint32_t X) { return int64_t(X); }, Values);
  return lanewise([](uint32_t X) { return int64_t(int32_t(X)); }, Values);
}

void move(Step &S) { S.set(0, S.bits(1)); }

/// Executes R2UR, which copies the first active lane's value to a uniform register. The predicate
/// marks the lanes that hold a different value.
void makeUniform(Step &S) {
  Words Values = S.bits(2);
  S.set(1, Values);
  if (S[0].Present)
    S.setPredicate(0, lanesWhere([&](uint32_t X) { return X != Values[S.firstLane()]; }, Values));
}

/// Returns the results of \p Compute, which gets a lane's number and its values of \p A and \p B.
/// With a modifier that ends in 16x2, each half of those values is computed separately.
template <typename Fn>
Words eachElement(const Step &S, const Words &A, const Words &B, Fn Compute) {
  unsigned Width = S.has("16x2") || S.has("U16x2") || S.has("S16x2") ? 16 : 32;
  bool Unsigned = S.has("U32") || S.has("U16x2");
  uint32_t Ones = maskTrailingOnes<uint32_t>(Width);
  auto Read = [&](uint32_t X) { return Unsigned ? X & Ones : SignExtend64(X, Width); };
  Words Result{};
  for (unsigned At = 0; At < 32; At += Width)
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      Result[Lane] |= (Compute(Lane, Read(A[Lane] >> At), Read(B[Lane] >> At)) & Ones) << At;
  return Result;
}

Words sum(const Step &S) {
  return eachElement(S, S.integer(1), S.integer(2),
                     [](unsigned, int64_t X, int64_t Y) { return X + Y; });
}

void add(Step &S) { S.set(0, sum(S)); }

/// Executes IADD3. A sum of three terms can have a carry of 2, so the instruction reads two
/// predicates for carries and writes two.
void addThree(Step &S) {
  Longs Sums = lanewise([](uint64_t A, uint64_t B, uint64_t C) { return A + B + C; }, addends(S, 3),
                        addends(S, 4), addends(S, 5));
  addCarry(S, 6, Sums);
  addCarry(S, 7, Sums);
  S.set(0, lanewise(Lo_32, Sums));
  setCarry(S, 1, Sums);
  setCarry(S, 2, Sums, 2);
}

void addThreePairs(Step &S) {
  Longs Sums{};
  for (unsigned Index : {1, 2, 3})
    Sums = lanewise([&](uint64_t Sum, uint64_t X) { return S[Index].Negated ? Sum - X : Sum + X; },
                    Sums, S.pair(Index));
  S.setPair(0, Sums);
}

/// Executes IMAD. The modifiers .MOV, .IADD and .SHL change nothing. nvdisasm adds them where the
/// factors make the instruction act as one of those.
void multiplyAdd(Step &S) {
  auto Compute = [](uint32_t A, uint32_t B, uint32_t C) { return (A * B) + C; };
  Words Sums = lanewise(Compute, S.integer(1), S.integer(2), S.integer(3));
  forEachLane(S.predicate(4), [&](unsigned Lane) { ++Sums[Lane]; });
  S.set(0, Sums);
}

/// Adds the whole product to a 64-bit term. With .HI, only the upper half is kept.
void multiplyAddWide(Step &S) {
  auto Compute = [O = S[4]](int64_t A, int64_t B, uint64_t C, uint32_t Carry) {
    Wide Term = O.Negated || O.Inverted ? Wide(~C) + O.Negated : C;
    return Term + (uint64_t(A) * uint64_t(B)) + Carry;
  };
  PerLane<Wide> Sums = lanewise(Compute, extended(S, S.bits(2)), extended(S, S.bits(3)), S.pair(4),
                                flags(S.predicate(5)));
  if (S.has("HI"))
    S.set(0, lanewise([](Wide Sum) { return Hi_32(Sum); }, Sums));
  else
    S.setPair(0, lanewise([](Wide Sum) { return uint64_t(Sum); }, Sums));
  S.setPredicate(1, lanesWhere([](Wide Sum) { return Sum >> 64; }, Sums));
}

/// LEA shifts a 64-bit value left, and adds its lower or (.HI) upper half to another operand. The
/// upper half of that value is operand 4, or with .SX32 the sign of the lower half.
void shiftAndAdd(Step &S) {
  bool Extends = S.has("SX32");
  unsigned Dropped = S.has("HI") ? 32 : 0, Distance = S[5].Value;
  auto Compute = [&, O = S[2]](uint32_t Low, uint32_t High, uint64_t Term) {
    uint64_t Whole = Extends ? uint64_t(int32_t(Low)) : Make_64(High, Low);
    return addend(O, Whole << Distance >> Dropped) + Term;
  };
  Longs Sums = lanewise(Compute, S.bits(2), S.bits(4), addends(S, 3));
  addCarry(S, 6, Sums);
  S.set(0, lanewise(Lo_32, Sums));
  setCarry(S, 1, Sums);
}

/// Bit 4a + 2b + c of \p Table is the result for the input bits a, b and c.
uint32_t lookUp(uint32_t Table, uint32_t A, uint32_t B, uint32_t C) {
  auto Pick = [](uint32_t By, uint32_t IfSet, uint32_t IfClear) {
    return (By & IfSet) | (~By & IfClear);
  };
  auto Row = [&](unsigned At) { return Pick(C, -(Table >> (At + 1) & 1), -(Table >> At & 1)); };
  return Pick(A, Pick(B, Row(6), Row(4)), Pick(B, Row(2), Row(0)));
}

void logic(Step &S) {
  auto Compute = [Table = S[5].Value](uint32_t A, uint32_t B, uint32_t C) {
    return lookUp(Table, A, B, C);
  };
  Words Result = lanewise(Compute, S.bits(2), S.bits(3), S.bits(4));
  S.set(1, Result);
  if (S[0].Present) {
    Mask NotZero = lanesWhere(std::identity(), Result);
    S.setPredicate(0, S.has("PAND") ? NotZero & S.predicate(6) : NotZero | S.predicate(6));
  }
}

void predicateLogic(Step &S) {
  auto Input = [&](unsigned Index) {
    return S[Index].Part == "SIGN" ? lanesWhere([](int32_t X) { return X < 0; }, S.bits(Index))
                                   : S.predicate(Index);
  };
  Mask A = Input(2), B = Input(3), C = Input(4);
  S.setPredicate(0, lookUp(S[5].Value, A, B, C));
  S.setPredicate(1, lookUp(S[6].Value, A, B, C));
}

/// Executes ISETP. With .EX it compares the upper halves of two 64-bit values. Where those are
/// equal, the outcome is that of the lower halves, which the last operand holds.
void compareIntegers(Step &S) {
  Words A = S.bits(2), B = S.bits(3);
  Mask Outcome = compare(S, extended(S, A), extended(S, B));
  Mask Tied = S.has("EX") ? lanesWhere(std::equal_to(), A, B) : 0;
  setOutcome(S, (Outcome & ~Tied) | (S.predicate(5) & Tied));
}

void select(Step &S) {
  auto Pick = [](uint32_t First, uint32_t A, uint32_t B) { return First ? A : B; };
  S.set(0, lanewise(Pick, flags(S.predicate(3)), S.bits(1), S.bits(2)));
}

/// Executes SHF, which shifts the 64-bit value whose upper half is operand 3 and whose lower half
/// is operand 1. The distance is limited to the type's width, or with .W wraps around.
void funnelShift(Step &S) {
  unsigned Width = S.has("U64") || S.has("S64") ? 64 : 32, Dropped = S.has("HI") ? 32 : 0;
  bool Left = S.has("L"), Wraps = S.has("W"), Signed = S.has("S32") || S.has("S64");
  auto Compute = [&](uint32_t Low, uint32_t Distance, uint32_t High) -> uint32_t {
    Distance = Wraps ? Distance & (Width - 1) : std::min(Distance, Width);
    Wide Whole = Signed ? Wide(int64_t(Make_64(High, Low))) : Make_64(High, Low);
    return (Left ? Whole << Distance : Whole >> Distance) >> Dropped;
  };
  S.set(0, lanewise(Compute, S.bits(1), S.bits(2), S.bits(3)));
}

/// Executes PRMT. Each hexadecimal digit of the selector names one of eight bytes, and its top bit
/// asks for copies of that byte's sign. If the instruction has a mode, the selector's two low bits
/// instead pick one of that mode's four fixed selectors.
void permute(Step &S) {
  static constexpr Meaning<std::array<uint16_t, 4>> Modes[] = {
      {"F4E", {0x3210, 0x4321, 0x5432, 0x6543}}, {"B4E", {0x5670, 0x6701, 0x7012, 0x0123}},
      {"RC8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"RC16", {0x1010, 0x3232, 0x1010, 0x3232}},
      {"ECL", {0x3210, 0x3211, 0x3222, 0x3333}}, {"ECR", {0x0000, 0x1110, 0x2210, 0x3210}},
  };
  auto Compute = [Mode = S.I.choose(Modes)](uint32_t Low, uint32_t Selector, uint32_t High) {
    Selector = Mode ? (*Mode)[Selector % 4] : Selector;
    uint32_t Result = 0;
    for (unsigned At = 0; At < 32; At += 8, Selector >>= 4) {
      auto Byte = int8_t(Make_64(High, Low) >> (8 * (Selector & 7)));
      Result |= uint32_t(uint8_t((Selector & 8) != 0 ? Byte >> 7 : Byte)) << At;
    }
    return Result;
  };
  S.set(0, lanewise(Compute, S.bits(1), S.bits(2), S.bits(3)));
}

/// Returns the lesser values where the last operand is true, and the greater ones elsewhere.
Words extreme(const Step &S, const Words &A, const Words &B) {
  Mask Least = S.predicate(S.I.Operands.size() - 1);
  return eachElement(S, A, B, [&](unsigned Lane, int64_t X, int64_t Y) {
    return (Least >> Lane & 1) != 0 ? std::min(X, Y) : std::max(X, Y);
  });
}

void extremeOfTwo(Step &S) { S.set(0, extreme(S, S.bits(1), S.bits(2))); }
void extremeOfThree(Step &S) { S.set(0, extreme(S, extreme(S, S.bits(1), S.bits(2)), S.bits(3))); }
void extremeOfSum(Step &S) { S.set(0, extreme(S, sum(S), S.bits(3))); }

template <uint32_t (*Compute)(uint32_t)> void unary(Step &S) {
  S.set(0, lanewise(Compute, S.integer(1)));
}
uint32_t absolute(uint32_t X) { return int32_t(X) < 0 ? -X : X; }
uint32_t population(uint32_t X) { return std::popcount(X); }

int byteOf(uint32_t X, unsigned At, bool Signed) {
  return Signed ? int8_t(X >> At) : uint8_t(X >> At);
}

void addDistance(Step &S) {
  auto Compute = [](int64_t A, int64_t B, uint32_t C) -> uint32_t { return std::abs(A - B) + C; };
  S.set(0, lanewise(Compute, extended(S, S.bits(1)), extended(S, S.bits(2)), S.bits(3)));
}

/// VABSDIFF4 gives the distance of each pair of bytes, or with .ACC adds them all to operand 3.
void byteDistances(Step &S) {
  bool Unsigned = S.has("U8"), Sums = S.has("ACC");
  auto Compute = [&](uint32_t A, uint32_t B, uint32_t C) {
    uint32_t Result = Sums ? C : 0;
    for (unsigned At = 0; At < 32; At += 8)
      Result += uint32_t(std::abs(byteOf(A, At, !Unsigned) - byteOf(B, At, !Unsigned)))
                << (Sums ? 0 : At);
    return Result;
  };
  S.set(0, lanewise(Compute, S.bits(1), S.bits(2), S.bits(3)));
}

/// Executes FLO, which finds the highest bit that differs from the sign. With .SH the result is
/// that bit's distance from the top.
void findLeadingOne(Step &S) {
  auto Compute = [FromTop = S.has("SH")](int64_t X) -> uint32_t {
    int Zeros = std::countl_zero(uint32_t(X < 0 ? ~X : X));
    return FromTop && Zeros != 32 ? Zeros : 31 - Zeros;
  };
  S.set(0, lanewise(Compute, extended(S, S.integer(1))));
}

/// Reads an operand that is a number of bits. It is limited to 32, or with .W wraps around.
Words bitCounts(const Step &S, unsigned Index) {
  return lanewise([Wraps = S.has("W")](uint32_t X) { return Wraps ? X % 32 : std::min(X, 32U); },
                  S.bits(Index));
}

void bitMask(Step &S) {
  auto Compute = [](uint32_t Start, uint32_t Count) -> uint32_t {
    return maskTrailingOnes<uint64_t>(Count) << Start;
  };
  S.set(0, lanewise(Compute, bitCounts(S, 1), bitCounts(S, 2)));
}

void extendField(Step &S) {
  auto Compute = [Unsigned = S.has("U32")](uint32_t X, uint32_t Count) -> uint32_t {
    return Unsigned ? X & maskTrailingOnes<uint32_t>(Count) : SignExtend32(X, Count);
  };
  S.set(0, lanewise(Compute, S.bits(1), bitCounts(S, 2)));
}

void dotProduct(Step &S) {
  static constexpr Meaning<bool> IsSigned[] = {{"S8", true}, {"U8", false}};
  bool First = S.choose(IsSigned), Second = S.I.choose(IsSigned, 1).value_or(First);
  auto Compute = [&](uint32_t A, uint32_t B, uint32_t Sum) {
    for (unsigned At = 0; At < 32; At += 8)
      Sum += byteOf(A, At, First) * byteOf(B, At, Second);
    return Sum;
  };
  S.set(0, lanewise(Compute, S.bits(1), S.bits(2), S.bits(3)));
}

/// Visits each predicate of the file at operand \p File whose bit is set in the last operand.
template <typename Fn> void forEachPredicate(const Step &S, unsigned File, Fn Visit) {
  Operand Each;
  Each.Kind = Operand::KindTy(S[File].Number);
  for (Each.Number = 0; Each.Number < TruePredicate; ++Each.Number)
    if ((S.I.Operands.back().Value >> Each.Number & 1) != 0)
      Visit(Each);
}

void packPredicates(Step &S) {
  static constexpr Meaning<unsigned> Starts[] = {{"B1", 8}, {"B2", 16}, {"B3", 24}};
  unsigned Start = S.I.choose(Starts).value_or(0);
  uint32_t Replaced = (S[3].Value & UINT8_MAX) << Start;
  Words Result = lanewise([&](uint32_t X) { return X & ~Replaced; }, S.bits(2));
  forEachPredicate(S, 1, [&](const Operand &P) {
    forEachLane(S.W.Predicates[P.Kind == Operand::UniformPredicate][P.Number],
                [&](unsigned Lane) { Result[Lane] |= 1U << (Start + P.Number); });
  });
  S.set(0, Result);
}

void unpackPredicates(Step &S) {
  Words Packed = S.part(1);
  forEachPredicate(S, 0, [&](const Operand &P) {
    S.setPredicate(P, lanesWhere([&](uint32_t X) { return X >> P.Number & 1; }, Packed));
  });
}

constexpr Form Forms[] = {
    {"MOV UMOV", "", "dv", move},
    {"R2UR", "", "Pdr", makeUniform},
    {"VIADD", "", "dii", add},
    {"VIADD", "16x2", "dvv", add},
    {"IADD3 UIADD3", "X", "dPPiiiNN", addThree},
    {"UIADD3", "64", "dfff", addThreePairs},
    {"IMAD UIMAD", "MOV IADD SHL U32 X", "diiiN", multiplyAdd},
    {"IMAD UIMAD", "WIDE HI U32 X", "dPvviN", multiplyAddWide},
    {"LEA ULEA", "HI X SX32", "dPiiVtN", shiftAndAdd},
    {"LOP3 ULOP3", "LUT PAND", "PdvvvtN", logic},
    {"PLOP3 UPLOP3", "LUT", "ppgggtt", predicateLogic},
    {"ISETP UISETP", ORDERED_TESTS " " JOINS " U32 EX", "ppvvpN", compareIntegers},
    {"SEL USEL", "", "dvvp", select},
    {"SHF USHF", "L R W U32 S32 U64 S64 HI", "dvvv", funnelShift},
    {"PRMT UPRMT", "F4E B4E RC8 RC16 ECL ECR", "dvvv", permute},
    {"IMNMX VIMNMX", "U32 U16x2 S16x2", "dvvp", extremeOfTwo},
    {"VIMNMX3", "U32 U16x2 S16x2", "dvvvp", extremeOfThree},
    {"VIADDMNMX", "U32", "diivp", extremeOfSum},
    {"VIADDMNMX", "U16x2 S16x2", "dvvvp", extremeOfSum},
    {"IABS", "", "dv", unary<absolute>},
    {"POPC UPOPC", "", "di", unary<population>},
    {"BREV UBREV", "", "dv", unary<reverseBits<uint32_t>>},
    {"VABSDIFF", "U32", "dvvv", addDistance},
    {"VABSDIFF4", "U8 ACC", "dvvv", byteDistances},
    {"FLO UFLO", "U32 SH", "di", findLeadingOne},
    {"BMSK UBMSK", "W", "dvv", bitMask},
    {"SGXT USGXT", "U32 W", "dvv", extendField},
    {"IDP", "4A S8 U8", "dvvv", dotProduct},
    {"P2R UP2UR", "B1 B2 B3", "dxvt", packPredicates},
    {"R2P UR2UP", "", "xyt", unpackPredicates},
};

} // namespace

ArrayRef<Form> integerForms() { return Forms; }

} // namespace gputaint::machine
