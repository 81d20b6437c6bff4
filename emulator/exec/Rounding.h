//===- Rounding.h - Arithmetic with a chosen rounding mode ------*- C++ -*-===//
//
// These builtins compute what has no short equivalent in portable IR: rounding
// other than to nearest, and conversions of narrow formats. Generated code
// passes plain numbers, so the enumerations of State.h arrive as uint32_t.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_ROUNDING_H
#define GPUTAINT_EMULATOR_EXEC_ROUNDING_H

#include <cstdint>

namespace gputaint::emu {

/// Returns the result of \p Op, a RoundedOp, rounded as \p Mode, a Rounding,
/// says. T is float or double.
template <typename T>
T computeRounded(uint32_t Op, uint32_t Mode, T A, T B, T C);

/// Converts \p Bits from one Format to another, and rounds only once. The
/// source may be a 64-bit integer, but the result is always floating-point.
uint64_t convertRounded(uint32_t To, uint32_t From, uint32_t Mode,
                        uint64_t Bits);

/// Does AMD's `trig_preop`: returns the 53 bits of 2/pi that step \p Segment of
/// reducing \p Angle needs.
double twoOverPiSegment(double Angle, uint32_t Segment);

/// These convert to and from fp8, in the format E5M2 or else E4M3. toFloat8()
/// rounds to nearest and saturates. With \p Rectifies, it turns a negative
/// number into zero.
uint32_t toFloat8(float Real, uint32_t IsE5M2, uint32_t Rectifies);
float fromFloat8(uint32_t Bits, uint32_t IsE5M2);

} // namespace gputaint::emu

#endif
