//===- Rounding.h - Arithmetic with a chosen rounding mode ------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_ROUNDING_H
#define GPUTAINT_EMULATOR_EXEC_ROUNDING_H

#include <cstdint>

namespace gputaint::emu {

/// \p Op is a RoundedOp and \p Mode a Rounding. T is float or double.
template <typename T>
T computeRounded(uint32_t Op, uint32_t Mode, T A, T B, T C);

/// Converts \p Bits between Formats with a single rounding. The source may be a
/// 64-bit integer; the result is floating-point.
uint64_t convertRounded(uint32_t To, uint32_t From, uint32_t Mode,
                        uint64_t Bits);

/// AMD's `trig_preop`: the 53 bits of 2/pi that reducing \p Angle needs in step
/// \p Segment.
double twoOverPiSegment(double Angle, uint32_t Segment);

/// The conversion to fp8 rounds to nearest, and saturates.
uint32_t toFloat8(float Real, uint32_t IsE5M2, uint32_t Rectifies);
float fromFloat8(uint32_t Bits, uint32_t IsE5M2);

} // namespace gputaint::emu

#endif
