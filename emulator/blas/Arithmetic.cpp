//===- Arithmetic.cpp - Products and triangular solves --------------------===//
//
// Only this file includes Eigen. Every operand is widened to one type of
// matrix, so that one product and one solver are instantiated.
//
//===----------------------------------------------------------------------===//

#include "emulator/blas/Arithmetic.h"

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <numbers>

namespace gputaint::blas {

namespace {

using Eigen::Index;
using Wide = Eigen::MatrixXd;

/// A product is made in square tiles of this size, which bounds the memory that
/// the widened operands take.
constexpr Index TileSize = 256;

/// Calls \p Visit with a value of the C++ type that \p Type names.
template <typename Fn> auto withType(unsigned Type, Fn Visit) {
  if (Type == CUDA_R_16F)
    return Visit(Eigen::half());
  if (Type == CUDA_R_16BF)
    return Visit(Eigen::bfloat16());
  if (Type == CUDA_R_32F)
    return Visit(0.0F);
  return Visit(0.0);
}

template <typename T> double read(const void *From) {
  T Value;
  std::memcpy(static_cast<void *>(&Value), From, sizeof Value);
  return double(Value);
}

/// Returns the block of \p M that has this corner and this size.
Matrix blockOf(Matrix M, Index Row, Index Column, Index Rows, Index Columns) {
  M.Start = static_cast<const char *>(M.Start) + (Row * M.rowStep()) +
            (Column * M.columnStep());
  M.Rows = Rows;
  M.Columns = Columns;
  return M;
}

/// Calls \p Visit with each element's address, row and column.
template <typename Fn> void forElements(const Matrix &M, Fn Visit) {
  char *Start = static_cast<char *>(const_cast<void *>(M.Start));
  int64_t Size = M.elementBytes();
  for (Index Line = 0; Line < M.lines(); ++Line)
    for (Index At = 0; At < M.lineLength(); ++At)
      Visit(Start + (((Line * M.Pitch) + At) * Size), M.IsRowMajor ? Line : At,
            M.IsRowMajor ? At : Line);
}

Wide load(const Matrix &M) {
  Wide Values(M.Rows, M.Columns);
  withType(M.Type, [&]<typename T>(T) {
    forElements(M, [&](const char *Element, Index Row, Index Column) {
      Values(Row, Column) = read<T>(Element);
    });
  });
  return Values;
}

void store(const Matrix &M, const Wide &Values) {
  withType(M.Type, [&]<typename T>(T) {
    forElements(M, [&](char *Element, Index Row, Index Column) {
      T Value(Values(Row, Column));
      std::memcpy(Element, &Value, sizeof Value);
    });
  });
}

/// cuBLASLt documents this approximation of GELU.
double gelu(double X) {
  const double Scale = std::sqrt(2 / std::numbers::pi);
  return X / 2 * (1 + std::tanh(Scale * (X + (0.044715 * X * X * X))));
}

double activate(Product::ActivationTy Activation, double X) {
  if (Activation == Product::Gelu)
    return gelu(X);
  return Activation == Product::Relu && X < 0 ? 0 : X;
}

} // namespace

double readNumber(const void *From, unsigned Type) {
  return withType(Type, [&]<typename T>(T) { return read<T>(From); });
}

void multiply(const Product &P, double Alpha, double Beta) {
  Index Depth = Alpha == 0 ? 0 : P.A.Columns;
  for (Index Column = 0; Column < P.D.Columns; Column += TileSize) {
    Index Columns = std::min(TileSize, P.D.Columns - Column);
    Wide Right = Depth ? load(blockOf(P.B, 0, Column, Depth, Columns)) : Wide();
    for (Index Row = 0; Row < P.D.Rows; Row += TileSize) {
      Index Rows = std::min(TileSize, P.D.Rows - Row);
      auto TileOf = [&](const Matrix &M) {
        return blockOf(M, Row, Column, Rows, Columns);
      };
      Wide Sum = Wide::Zero(Rows, Columns);
      if (Depth)
        Sum.noalias() +=
            Alpha * load(blockOf(P.A, Row, 0, Rows, Depth)) * Right;
      if (Beta != 0)
        Sum += Beta * load(TileOf(P.C));
      if (P.Bias.Columns) {
        // With a pitch of 0, every column of the tile reads the bias's one
        // column.
        Matrix Repeated = P.Bias;
        Repeated.Pitch = 0;
        Sum += load(TileOf(Repeated));
      }
      if (P.Auxiliary.Columns)
        store(TileOf(P.Auxiliary), Sum);
      for (Index At = 0; At < Sum.size(); ++At)
        Sum(At) = activate(P.Activation, Sum(At));
      store(TileOf(P.D), Sum);
    }
  }
}

void solve(const Solve &S, double Alpha) {
  if (Alpha == 0)
    return store(S.B, Wide::Zero(S.B.Rows, S.B.Columns));
  Wide Triangle = load(S.A), Values = Alpha * load(S.B);
  for (Index At = 0; S.HasUnitDiagonal && At < Triangle.rows(); ++At)
    Triangle(At, At) = 1;
  // Reversing the order of all elements turns an upper triangle into a lower
  // one, so only one solver has to be instantiated.
  auto Reverse = [&](Wide &M) {
    if (S.IsUpper)
      std::reverse(M.data(), M.data() + M.size());
  };
  Reverse(Triangle);
  Reverse(Values);
  Triangle.triangularView<Eigen::Lower>().solveInPlace(Values);
  Reverse(Values);
  store(S.B, Values);
}

} // namespace gputaint::blas
