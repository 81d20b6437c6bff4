//===- Matrix.cpp - The products of AMD's matrix instructions -------------===//
//
// The lanes of a wave each hold some elements of the matrices of an MFMA or a
// WMMA. This file knows which lane holds which element in each of AMD's
// layouts, and computes the product one element at a time.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Collectives.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <cstring>

using llvm::APFloat;

namespace gputaint::emu {
namespace {

template <typename T> T itemAt(const unsigned char *Items, unsigned Index) {
  T Item;
  std::memcpy(&Item, Items + (Index * sizeof Item), sizeof Item);
  return Item;
}

const llvm::fltSemantics &semanticsOf(Format Of) {
  return Of == Format::Half ? APFloat::IEEEhalf() : APFloat::BFloat();
}

double read(const unsigned char *Items, unsigned Index, Format Of) {
  switch (Of) {
  case Format::Signed:
    return itemAt<int8_t>(Items, Index);
  case Format::Unsigned:
    return Items[Index];
  case Format::Single:
    return itemAt<float>(Items, Index);
  case Format::Double:
    return itemAt<double>(Items, Index);
  default:
    return APFloat(semanticsOf(Of),
                   llvm::APInt(16, itemAt<uint16_t>(Items, Index)))
        .convertToDouble();
  }
}

void addTo(MatrixOperands &Lane, unsigned Index, double Product) {
  auto Put = [&](auto Item) {
    std::memcpy(Lane.Sum + (Index * sizeof Item), &Item, sizeof Item);
  };
  if (Lane.SumFormat == Format::Signed) {
    auto Sum = int64_t(Product) + itemAt<int32_t>(Lane.Sum, Index);
    return Put(int32_t(
        Lane.Clamps ? std::clamp<int64_t>(Sum, INT32_MIN, INT32_MAX) : Sum));
  }
  if (Lane.SumFormat == Format::Double)
    return Put(Product + read(Lane.Sum, Index, Format::Double));
  if (Lane.SumFormat == Format::Single)
    return Put(float(Product + read(Lane.Sum, Index, Format::Single)));
  if (Lane.Layout != MatrixOperands::Packed)
    Index = (2 * Index) + Lane.UpperHalf;
  APFloat Sum(Product + read(Lane.Sum, Index, Lane.SumFormat));
  bool Inexact = false;
  Sum.convert(semanticsOf(Lane.SumFormat), APFloat::rmNearestTiesToEven,
              &Inexact);
  Put(uint16_t(Sum.bitcastToAPInt().getZExtValue()));
}

struct Position {
  unsigned Lane, Item;
};

/// Returns the lane and the item that hold element \p Step of \p Line, which is
/// a row of the left factor or a column of the right. RDNA 4 numbers the steps
/// in another order. That order is the same for both factors, so the sum does
/// not change.
Position factorAt(const MatrixOperands &Shape, unsigned Lanes, unsigned Block,
                  unsigned Line, unsigned Step) {
  unsigned PerLane = Shape.Layout == MatrixOperands::Replicated
                         ? Shape.Depth
                         : Shape.Depth * Shape.Side * Shape.Blocks / Lanes;
  return {Line + (Shape.Side * (Block + (Shape.Blocks * (Step / PerLane)))),
          Step % PerLane};
}

/// Returns the lane and the item that hold one element of the result.
Position sumAt(const MatrixOperands &Shape, unsigned Lanes, unsigned Block,
               unsigned Row, unsigned Column) {
  unsigned Side = Shape.Side;
  if (Side == 4)
    return Shape.SumFormat == Format::Double
               ? Position{Column + (4 * Block) + (16 * Row), 0}
               : Position{Column + (4 * Block), Row};
  if (Shape.Layout == MatrixOperands::Packed) {
    unsigned PerLane = Side * Side / Lanes;
    return {Column + (Side * (Row / 8)) + (2 * Side * (Row % 8 / PerLane)),
            Row % PerLane};
  }
  unsigned Height = Shape.Layout == MatrixOperands::Replicated ||
                            Shape.SumFormat == Format::Double
                        ? 1
                        : 4;
  unsigned Across = Lanes / Side;
  return {Column + (Side * (Row / Height % Across)),
          (Row % Height) + (Height * (Row / Height / Across)) +
              (Block * Side / Across)};
}

} // namespace

/// Sums are taken in double precision, so the last bits can differ from a
/// GPU's.
void multiplyMatrices(std::span<const LaneInput> Inputs) {
  auto Lane = [&](unsigned Index) -> MatrixOperands & {
    return *reinterpret_cast<MatrixOperands *>(Inputs[Index].Value);
  };
  const MatrixOperands &Shape = Lane(0);
  for (unsigned Block = 0; Block < Shape.Blocks; ++Block)
    for (unsigned Row = 0; Row < Shape.Side; ++Row)
      for (unsigned Column = 0; Column < Shape.Side; ++Column) {
        double Product = 0;
        for (unsigned Step = 0; Step < Shape.Depth; ++Step) {
          Position L = factorAt(Shape, Inputs.size(), Block, Row, Step),
                   R = factorAt(Shape, Inputs.size(), Block, Column, Step);
          Product += read(Lane(L.Lane).Left, L.Item, Shape.LeftFormat) *
                     read(Lane(R.Lane).Right, R.Item, Shape.RightFormat);
        }
        Position To = sumAt(Shape, Inputs.size(), Block, Row, Column);
        addTo(Lane(To.Lane), To.Item, Product);
      }
}

} // namespace gputaint::emu
