// What the tests of cuBLAS share: a handle, and matrices that can be read back.
#pragma once

#include "scenarios.h"

#include <cmath>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <random>

constexpr cublasOperation_t kAsIs = CUBLAS_OP_N, kTurned = CUBLAS_OP_T;
constexpr float kOne = 1, kZero = 0;

inline cublasHandle_t newHandle(cudaStream_t stream = nullptr) {
  cublasHandle_t handle;
  MUST(cublasCreate(&handle));
  MUST(cublasSetStream(handle, stream));
  return handle;
}

template <typename T> constexpr cudaDataType kTypeOf = CUDA_R_32F;
template <> inline constexpr cudaDataType kTypeOf<double> = CUDA_R_64F;
template <> inline constexpr cudaDataType kTypeOf<__half> = CUDA_R_16F;
template <> inline constexpr cudaDataType kTypeOf<__nv_bfloat16> = CUDA_R_16BF;

template <typename T> T *onDevice(const std::vector<T> &values) {
  T *memory;
  MUST(cudaMalloc(&memory, values.size() * sizeof(T)));
  MUST(cudaMemcpy(static_cast<void *>(memory), static_cast<const void *>(values.data()),
                  values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

/// A batch of column-major matrices, with gaps after each column and each member. The elements
/// are small whole numbers, so that products are exact in every type.
template <typename T> struct Matrices {
  Matrices(int rows, int columns, int count = 1)
      : rows(rows), columns(columns), count(count), pitch((rows + 8) / 8 * 8),
        step(pitch * (columns + 1L)), before(step * count) {
    static std::minstd_rand random;
    for (T &each : before)
      each = T(float(int(random() % 5) - 2));
    data = onDevice(before);
  }

  size_t indexOf(int member, int row, int column) const {
    return (member * step) + (long(column) * pitch) + row;
  }
  T *at(int member, int row, int column) const { return data + indexOf(member, row, column); }
  /// The value that an element had at the start.
  double operator()(int member, int row, int column, cublasOperation_t how = kAsIs) const {
    return float(
        before[how == kAsIs ? indexOf(member, row, column) : indexOf(member, column, row)]);
  }

  /// The members' addresses, in device memory.
  T **list() const {
    std::vector<T *> addresses(count);
    for (int member = 0; member < count; ++member)
      addresses[member] = at(member, 0, 0);
    return onDevice(addresses);
  }

  cublasLtMatrixLayout_t layout(cublasLtOrder_t order = CUBLASLT_ORDER_COL) const {
    const bool byRows = order == CUBLASLT_ORDER_ROW;
    cublasLtMatrixLayout_t made;
    MUST(cublasLtMatrixLayoutCreate(&made, kTypeOf<T>, byRows ? columns : rows,
                                    byRows ? rows : columns, pitch));
    MUST(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, 4));
    MUST(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, 4));
    MUST(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &step,
                                          8));
    return made;
  }

  /// Calls `visit(index, member, row, column)` for all the memory. The member of a gap is -1.
  template <typename Fn> bool all(Fn visit) const {
    for (long index = 0; index < step * count; ++index) {
      const int row = int(index % step % pitch), column = int(index % step / pitch),
                member = row < rows && column < columns ? int(index / step) : -1;
      if (!visit(index, member, row, column)) {
        std::printf("  wrong at (%d, %d) of member %d\n", row, column, member);
        return false;
      }
    }
    return true;
  }

  std::vector<T> now() const {
    std::vector<T> values(before.size());
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(values.data(), data, values.size() * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  /// Whether each element is `wanted(member, row, column)`, and the gaps are as they were.
  template <typename Fn> bool hold(Fn wanted, double tolerance = 0) const {
    const std::vector<T> values = now();
    return all([&](long index, int member, int row, int column) {
      const double right = member < 0 ? float(before[index]) : wanted(member, row, column);
      return std::fabs(float(values[index]) - right) <= tolerance;
    });
  }

  int rows, columns, count, pitch;
  long step;
  std::vector<T> before;
  T *data;
};

template <typename T>
void setAttribute(cublasLtMatmulDesc_t of, cublasLtMatmulDescAttributes_t which, T value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers.
  MUST(cublasLtMatmulDescSetAttribute(of, which, static_cast<const void *>(&value), sizeof value));
}

inline cublasLtMatmulDesc_t newOperation(cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT) {
  cublasLtMatmulDesc_t made;
  MUST(cublasLtMatmulDescCreate(&made, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  setAttribute(made, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  return made;
}

template <typename T>
void setBiasAndAuxiliary(cublasLtMatmulDesc_t of, const Matrices<T> &bias,
                         const Matrices<T> &auxiliary) {
  setAttribute(of, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  setAttribute(of, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias.step);
  setAttribute(of, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary.data);
  setAttribute(of, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, long(auxiliary.pitch));
  setAttribute(of, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, auxiliary.step);
}

inline cublasLtHandle_t newLtHandle() {
  cublasLtHandle_t handle;
  MUST(cublasLtCreate(&handle));
  return handle;
}
