//===- Rounding.cpp - Arithmetic with a chosen rounding mode --------------===//

#include "emulator/exec/Rounding.h"

#include "emulator/exec/State.h"

#include "llvm/ADT/APFloat.h"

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
  // Rounding lists the modes in the order of MXCSR's field. The volatile copies
  // keep the arithmetic between the two switches.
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

} // namespace gputaint::emu
