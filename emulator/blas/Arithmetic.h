//===- Arithmetic.h - Products and triangular solves ------------*- C++ -*-===//
//
// These functions work on one member of a batch, whose matrices the host can
// address. They compute in double precision, and round each result once.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_BLAS_ARITHMETIC_H
#define GPUTAINT_EMULATOR_BLAS_ARITHMETIC_H

#include "common/Cublas.h"

namespace gputaint::blas {

/// Returns whether the functions below can read and write this cudaDataType.
constexpr bool isEmulatedType(unsigned Type) {
  return Type == CUDA_R_16F || Type == CUDA_R_16BF || Type == CUDA_R_32F ||
         Type == CUDA_R_64F;
}

double readNumber(const void *From, unsigned Type);

/// Computes \p P. As in the reference BLAS, A and B are not read if \p Alpha is
/// 0, and C is not read if \p Beta is 0.
void multiply(const Product &P, double Alpha, double Beta);
void solve(const Solve &S, double Alpha);

} // namespace gputaint::blas

#endif
