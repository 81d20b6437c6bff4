//===- Conversions.cpp - Conversions between number formats -----------------------------------===//
//
// The modifiers name the destination's format and then the source's. nvdisasm leaves out F32 and
// S32 wherever the opcode implies them.
//
//===------------------------------------------------------------------------------------------===//

#include "emulator/exec/Rounding.h"
#include "test/machine/Numbers.h"

#define FLOATS "F16 BF16 F32 F64"
#define INTEGERS "U8 S8 U16 S16 U32 S32 U64 S64"
#define INTEGER_ROUNDINGS "FLOOR CEIL TRUNC"

using namespace llvm;

namespace gputaint::machine {

namespace {

using emu::Format;
using emu::Rounding;

constexpr Meaning<Format> Floats[] = {{"F16", Format::Half},
                                      {"BF16", Format::BFloat},
                                      {"F32", Format::Single},
                                      {"F64", Format::Double}};

struct IntegerType {
  unsigned Bits = 32;
  bool Signed = true;
};

IntegerType integerType(const Step &S) {
  static constexpr Meaning<IntegerType> Types[] = {
      {"U8", {8, false}},   {"S8", {8, true}},   {"U16", {16, false}}, {"S16", {16, true}},
      {"U32", {32, false}}, {"S32", {32, true}}, {"U64", {64, false}}, {"S64", {64, true}}};
  return S.I.choose(Types).value_or(IntegerType());
}

Format floatType(const Step &S, unsigned Skip = 0) {
  return S.I.choose(Floats, Skip).value_or(Format::Single);
}

uint64_t convert(Format To, Format From, Rounding Mode, uint64_t Bits) {
  return emu::convertRounded(uint32_t(To), uint32_t(From), uint32_t(Mode), Bits);
}

/// Reads an operand of any floating-point format. A double holds them all exactly.
PerLane<double> readFloat(const Step &S, unsigned Index, Format From) {
  if (From == Format::Double)
    return S.real(Index);
  if (From == Format::Single)
    return lanewise([](float X) { return double(X); }, S.single(Index));
  auto Widen = [&](uint16_t X) {
    return std::bit_cast<double>(
        convert(Format::Double, From, Rounding::Nearest, withSign(S[Index], X)));
  };
  return lanewise(Widen, S.part(Index));
}

uint32_t narrowed(Format To, Rounding Mode, double X) {
  if (std::isnan(X))
    return To == Format::Single ? INT32_MAX : INT16_MAX;
  if (To == Format::Single && Mode == Rounding::Nearest)
    return std::bit_cast<uint32_t>(float(X));
  return convert(To, Format::Double, Mode, std::bit_cast<uint64_t>(X));
}

void writeFloat(Step &S, Format To, const PerLane<double> &Values) {
  if (To == Format::Double)
    return S.setPair(0, std::bit_cast<Longs>(Values));
  Words Bits =
      lanewise([&, Mode = rounding(S)](double X) { return narrowed(To, Mode, X); }, Values);
  if (To == Format::Single)
    S.setSingle(0, std::bit_cast<PerLane<float>>(Bits));
  else
    S.set(0, Bits);
}

PerLane<double> readWhole(const Step &S, unsigned Index) {
  // The functions are in the order of the rounding modes.
  static constexpr double (*Functions[])(double) = {std::nearbyint, std::floor, std::ceil,
                                                    std::trunc};
  return lanewise(Functions[unsigned(rounding(S))], readFloat(S, Index, floatType(S)));
}

void floatToFloat(Step &S) { writeFloat(S, floatType(S), readFloat(S, 1, floatType(S, 1))); }
void roundToWhole(Step &S) { writeFloat(S, floatType(S), readWhole(S, 1)); }

void packTwo(Step &S) {
  auto Pack = [To = floatType(S), Mode = rounding(S)](float High, float Low) {
    return narrowed(To, Mode, High) << 16 | narrowed(To, Mode, Low);
  };
  S.set(0, lanewise(Pack, S.single(1), S.single(2)));
}

/// Rounds operand \p Index to the instruction's integer type, and saturates. A NaN gives zero, or
/// the top bit alone if either format has 64 bits.
Longs saturated(const Step &S, unsigned Index) {
  IntegerType To = integerType(S);
  uint64_t ForNaN = To.Bits == 64 || S.has("F64") ? uint64_t(1) << (To.Bits - 1) : 0;
  uint64_t Most = maskTrailingOnes<uint64_t>(To.Bits - To.Signed);
  double Beyond = std::ldexp(1, int(To.Bits - To.Signed));
  auto Convert = [&](double X) -> uint64_t {
    if (std::isnan(X))
      return ForNaN;
    if (X >= Beyond)
      return Most;
    return To.Signed ? int64_t(std::max(X, -Beyond)) : uint64_t(std::max(X, 0.0));
  };
  return lanewise(Convert, readWhole(S, Index));
}

void floatToInteger(Step &S) {
  if (integerType(S).Bits == 64)
    S.setPair(0, saturated(S, 1));
  else
    S.set(0, lanewise(Lo_32, saturated(S, 1)));
}

/// Executes F2IP: converts two floats to bytes, shifts the last operand left by 16 bits, and puts
/// the bytes below it.
void packBytes(Step &S) {
  auto Pack = [](uint8_t High, uint8_t Low, uint32_t Rest) { return Rest << 16 | High << 8 | Low; };
  S.set(0, lanewise(Pack, saturated(S, 1), saturated(S, 2), S.bits(3)));
}

void integerToFloat(Step &S) {
  IntegerType From = integerType(S);
  Format To = floatType(S);
  if (S[1].Negated || S[1].Absolute)
    refuse("a sign on the operand of an integer's conversion");
  if (From.Bits < 64) {
    auto Widen = [&](uint32_t X) {
      return From.Signed ? double(SignExtend32(X, From.Bits))
                         : double(X & maskTrailingOnes<uint32_t>(From.Bits));
    };
    return writeFloat(S, To, lanewise(Widen, S.part(1)));
  }
  // A 64-bit integer is converted directly. Going through a double would round it twice.
  auto Convert = [&, Mode = rounding(S)](uint64_t X) {
    return convert(To, From.Signed ? Format::Signed : Format::Unsigned, Mode, X);
  };
  Longs Result = lanewise(Convert, S.pair(1));
  if (To == Format::Double)
    S.setPair(0, Result);
  else
    S.set(0, lanewise(Lo_32, Result));
}

/// I2I converts only from S32, to the narrower type that it names first, and always saturates.
void narrowInteger(Step &S) {
  IntegerType To = integerType(S);
  int64_t Least = To.Signed ? minIntN(To.Bits) : 0, Most = maxIntN(To.Bits + !To.Signed);
  S.set(0, lanewise([&](int32_t X) -> uint32_t { return std::clamp<int64_t>(X, Least, Most); },
                    S.bits(1)));
}

constexpr Form Forms[] = {
    {"F2F", FLOATS " " ROUNDINGS " FTZ", "dy", floatToFloat},
    {"F2FP", "F16 BF16 F32 PACK_AB RZ", "dff", packTwo},
    {"FRND", FLOATS " " INTEGER_ROUNDINGS " FTZ", "dy", roundToWhole},
    {"F2I", FLOATS " " INTEGERS " " INTEGER_ROUNDINGS " FTZ NTZ", "dy", floatToInteger},
    {"F2IP", "U8 S8 F32 TRUNC NTZ", "dffv", packBytes},
    {"I2I", "U8 S8 U16 S16 S32 SAT", "dv", narrowInteger},
    {"I2F I2FP", FLOATS " " INTEGERS " " ROUNDINGS, "dy", integerToFloat},
};

} // namespace

ArrayRef<Form> conversionForms() { return Forms; }

} // namespace gputaint::machine
