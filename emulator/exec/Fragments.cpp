//===- Fragments.cpp - The products of NVIDIA's matrix instructions -------===//
//
// The lanes of a warp each hold a fragment of the matrices. This file puts the
// factors back together, using the layouts in ptx/Matrix.h, and computes each
// lane's elements of the result.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Collectives.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <cstring>

using gputaint::ptx::Fragment;
using gputaint::ptx::Number;
using llvm::APFloat;

namespace gputaint::emu {
namespace {

const llvm::fltSemantics &semanticsOf(Number Of) {
  constexpr APFloat::Semantics Formats[] = {
      APFloat::S_IEEEhalf,   APFloat::S_BFloat,     APFloat::S_IEEEsingle,
      APFloat::S_IEEEsingle, APFloat::S_IEEEdouble, APFloat::S_Float8E4M3FN,
      APFloat::S_Float8E5M2};
  return APFloat::EnumToSemantics(Formats[unsigned(Of)]);
}

double read(const Fragment &F, const unsigned char *Registers, unsigned Index) {
  uint64_t Bytes = 0;
  std::memcpy(&Bytes, Registers + (Index * F.bits() / 8), (F.bits() + 7) / 8);
  llvm::APInt Bits(F.bits(), Bytes >> (Index * F.bits() % 8), false, true);
  if (F.Element == Number::TF32)
    Bits.clearLowBits(13);
  if (F.Element < Number::S8)
    return APFloat(semanticsOf(F.Element), Bits).convertToDouble();
  return Bits.roundToDouble(F.Element != Number::U8 && F.Element != Number::U4);
}

uint64_t encode(const ptx::Product &Shape, double Sum) {
  if (Shape.D.Element == Number::S32)
    return int64_t(
        Shape.Saturates ? std::clamp<double>(Sum, INT32_MIN, INT32_MAX) : Sum);
  APFloat Rounded(Sum);
  bool Inexact = false;
  Rounded.convert(semanticsOf(Shape.D.Element), APFloat::rmNearestTiesToEven,
                  &Inexact);
  return Rounded.bitcastToAPInt().getZExtValue();
}

} // namespace

/// Sums are taken in double precision, so the last bits can differ from a
/// GPU's.
void multiplyFragments(std::span<const LaneInput> Inputs) {
  auto Lane = [&](unsigned Index) -> Fragments & {
    return *reinterpret_cast<Fragments *>(Inputs[Index].Value);
  };
  const ptx::Product &Shape = Lane(0).Shape;
  auto Gather = [&](const Fragment &F, auto Member) {
    std::vector<double> Lines(size_t(F.Lines) * F.Length);
    for (unsigned L = 0; L < NVIDIAWarpSize; ++L)
      for (unsigned Index = 0; Index < F.elements(); ++Index) {
        auto [Line, Along] = F.positionOf(L, Index);
        Lines[(Line * F.Length) + Along] = read(F, Lane(L).*Member, Index);
      }
    return Lines;
  };
  std::vector Rows = Gather(Shape.A, &Fragments::A),
              Columns = Gather(Shape.B, &Fragments::B);
  unsigned Depth = Shape.A.Length;
  size_t Size = Shape.D.bits() / 8;
  for (unsigned L = 0; L < NVIDIAWarpSize; ++L)
    for (unsigned Index = 0; Index < Shape.D.elements(); ++Index) {
      auto [Row, Column] = Shape.D.positionOf(L, Index);
      double Sum = read(Shape.C, Lane(L).C, Index);
      for (unsigned Step = 0; Step < Depth; ++Step)
        Sum += Rows[(Row * Depth) + Step] * Columns[(Column * Depth) + Step];
      uint64_t Bits = encode(Shape, Sum);
      std::memcpy(Lane(L).D + (Index * Size), &Bits, Size);
    }
}

} // namespace gputaint::emu
