//===- Rounding.cpp - Arithmetic with a chosen rounding mode --------------===//

#include "emulator/exec/Rounding.h"

#include "emulator/exec/State.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <xmmintrin.h>

using namespace llvm;

namespace gputaint::emu {

namespace {

template <typename T> T compute(RoundedOp Op, T A, T B, T C) {
  switch (Op) {
  case RoundedOp::Add:
    return A + B;
  case RoundedOp::Mul:
    return A * B;
  case RoundedOp::Fma:
    return std::fma(A, B, C);
  case RoundedOp::Div:
    return A / B;
  case RoundedOp::Sqrt:
    return std::sqrt(A);
  }
  __builtin_unreachable();
}

const fltSemantics &semantics(Format F) {
  switch (F) {
  case Format::Half:
    return APFloat::IEEEhalf();
  case Format::BFloat:
    return APFloat::BFloat();
  case Format::Single:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

} // namespace

template <typename T>
T computeRounded(uint32_t Op, uint32_t Mode, T A, T B, T C) {
  // Rounding lists the modes in the same order as the CPU's MXCSR register. The
  // volatile variables keep the compiler from moving the arithmetic outside the
  // two changes of mode.
  unsigned Saved = _mm_getcsr();
  _mm_setcsr((Saved & ~_MM_ROUND_MASK) | Mode * _MM_ROUND_DOWN);
  volatile T First = A;
  volatile T Result = compute<T>(RoundedOp(Op), First, B, C);
  _mm_setcsr(Saved);
  return Result;
}

template float computeRounded(uint32_t, uint32_t, float, float, float);
template double computeRounded(uint32_t, uint32_t, double, double, double);

uint64_t convertRounded(uint32_t To, uint32_t From, uint32_t Mode,
                        uint64_t Bits) {
  static constexpr RoundingMode Modes[] = {
      RoundingMode::NearestTiesToEven, RoundingMode::TowardNegative,
      RoundingMode::TowardPositive, RoundingMode::TowardZero};
  const fltSemantics &Wanted = semantics(Format(To));
  APFloat Value(Wanted);
  if (Format(From) == Format::Signed || Format(From) == Format::Unsigned) {
    Value.convertFromAPInt(APInt(64, Bits), Format(From) == Format::Signed,
                           Modes[Mode]);
  } else {
    const fltSemantics &Given = semantics(Format(From));
    Value = APFloat(Given, APInt(APFloat::getSizeInBits(Given), Bits));
    bool Inexact = false;
    Value.convert(Wanted, Modes[Mode], &Inexact);
  }
  return Value.bitcastToAPInt().getZExtValue();
}

double twoOverPiSegment(double Angle, uint32_t Segment) {
  constexpr unsigned Width = 1216;
  static const llvm::APInt Fraction(
      Width,
      "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561"
      "b7246e3a424dd2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484"
      "e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980f"
      "ef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b"
      "3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab",
      16);
  int Exponent = int(std::bit_cast<uint64_t>(Angle) >> 52 & 0x7ff);
  int Shift = int(Segment % 32 * 53) + std::max(Exponent - 1077, 0);
  uint64_t Bits = Fraction.shl(std::min<unsigned>(Shift, Width))
                      .lshr(Width - 53)
                      .getZExtValue();
  return std::ldexp(double(Bits), (Exponent >= 1968 ? 128 : 0) - 53 - Shift);
}

uint32_t toFloat8(float Real, uint32_t IsE5M2, uint32_t Rectifies) {
  if (std::isnan(Real))
    return 0x7f;
  float Largest = IsE5M2 ? 57344 : 448;
  llvm::APFloat Narrow(std::clamp(Real, Rectifies ? 0 : -Largest, Largest));
  bool Inexact = false;
  Narrow.convert(IsE5M2 ? llvm::APFloat::Float8E5M2()
                        : llvm::APFloat::Float8E4M3FN(),
                 llvm::APFloat::rmNearestTiesToEven, &Inexact);
  return Narrow.bitcastToAPInt().getZExtValue();
}

float fromFloat8(uint32_t Bits, uint32_t IsE5M2) {
  return llvm::APFloat(IsE5M2 ? llvm::APFloat::Float8E5M2()
                              : llvm::APFloat::Float8E4M3FN(),
                       llvm::APInt(8, Bits & 0xff))
      .convertToFloat();
}

} // namespace gputaint::emu
