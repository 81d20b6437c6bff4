// The emulator's cuBLAS and cuBLASLt give the results of plain loops, and check their arguments.
//
// TARGETS: cuda
// REQUIRES: cublas
// RUN: %emulate --gputaint-mode=off --cuda-host-only -c %s -o %t.o
// RUN: %emulate --gputaint-mode=off %t.o -lcublas -lcublasLt -o %t && %run %t off
//
// The emulator's functions are also those that run if the toolkit's libraries are linked, by a
// folder or, as CMake does, by their paths.
// RUN: %emulate --gputaint-mode=off %t.o -L%cuda/lib64 -L%cuda/lib -lcublas -lcublasLt -o %t
// RUN: %run %t off plain
// RUN: %emulate --gputaint-mode=off %t.o %cuda/lib*/libcublas.so %cuda/lib*/libcublasLt.so \
// RUN:   -Wl,-rpath,%cuda/lib64:%cuda/lib -o %t
// RUN: %run %t off plain epilogues not_emulated
#include "runtime/cublas.h"

constexpr int kM = 5, kN = 3, kK = 7;

/// The operands of 2 A B - C.
template <typename T, typename Result = T, typename Scale = T> struct Problem {
  explicit Problem(int count = 1, cublasOperation_t turnA = kAsIs, cublasOperation_t turnB = kAsIs,
                   int m = kM, int n = kN)
      : turnA(turnA), turnB(turnB), a(turnA ? kK : m, turnA ? m : kK, count),
        b(turnB ? n : kK, turnB ? kK : n, count), c(m, n, count) {}

  double product(int member, int row, int column) const {
    double sum = 0;
    for (int k = 0; k < kK; ++k)
      sum += a(member, row, k, turnA) * b(member, k, column, turnB);
    return sum;
  }
  double result(int member, int row, int column) const {
    return (2 * product(member, row, column)) - c(member, row, column);
  }
  bool isSolved() const {
    return c.hold([&](int member, int row, int column) { return result(member, row, column); });
  }

  template <typename Fn> cublasStatus_t plain(Fn gemm, cublasHandle_t handle) const {
    return gemm(handle, turnA, turnB, c.rows, c.columns, kK, &alpha, a.data, a.pitch, b.data,
                b.pitch, &beta, c.data, c.pitch);
  }

  Scale alpha = Scale(2.0F), beta = Scale(-1.0F);
  cublasOperation_t turnA, turnB;
  Matrices<T> a, b;
  Matrices<Result> c;
};

/// Runs the forms that are named for one type.
template <typename T, typename Plain, typename Strided, typename Batched>
static void checkTyped(Plain plain, Strided strided, Batched batched) {
  cublasHandle_t handle = newHandle();
  for (cublasOperation_t turnA : {kAsIs, kTurned})
    for (cublasOperation_t turnB : {kAsIs, CUBLAS_OP_C}) {
      const Problem<T> p(1, turnA, turnB), q(3, turnA, turnB), r(3, turnA, turnB);
      MUST(p.plain(plain, handle));
      MUST(strided(handle, turnA, turnB, kM, kN, kK, &q.alpha, q.a.data, q.a.pitch, q.a.step,
                   q.b.data, q.b.pitch, q.b.step, &q.beta, q.c.data, q.c.pitch, q.c.step, 3));
      MUST(batched(handle, turnA, turnB, kM, kN, kK, &r.alpha, r.a.list(), r.a.pitch, r.b.list(),
                   r.b.pitch, &r.beta, r.c.list(), r.c.pitch, 3));
      REQUIRE(p.isSolved() && q.isSolved() && r.isSolved());
    }
  MUST(cublasDestroy(handle));
}

SCENARIO(plain, Expect()) {
  checkTyped<float>(cublasSgemm, cublasSgemmStridedBatched, cublasSgemmBatched);
  checkTyped<double>(cublasDgemm, cublasDgemmStridedBatched, cublasDgemmBatched);
  checkTyped<__half>(cublasHgemm, cublasHgemmStridedBatched, cublasHgemmBatched);
  checkTyped<float>(cublasSgemm_64, cublasSgemmStridedBatched_64, cublasSgemmBatched_64);
}

SCENARIO(several_tiles, Expect()) {
  const Problem<float> p(1, kTurned, kAsIs, 300, 260);
  MUST(p.plain(cublasSgemm, newHandle()));
  REQUIRE(p.isSolved());
}

template <typename T, typename Result, typename Scale>
static void checkMixed(cublasComputeType_t compute) {
  cublasHandle_t handle = newHandle();
  const cudaDataType in = kTypeOf<T>, out = kTypeOf<Result>;
  const Problem<T, Result, Scale> p(1, kTurned), q(2), r(2);
  MUST(cublasGemmEx(handle, kTurned, kAsIs, kM, kN, kK, &p.alpha, p.a.data, in, p.a.pitch, p.b.data,
                    in, p.b.pitch, &p.beta, p.c.data, out, p.c.pitch, compute,
                    CUBLAS_GEMM_DEFAULT));
  MUST(cublasGemmStridedBatchedEx_64(handle, kAsIs, kAsIs, kM, kN, kK, &q.alpha, q.a.data, in,
                                     q.a.pitch, q.a.step, q.b.data, in, q.b.pitch, q.b.step,
                                     &q.beta, q.c.data, out, q.c.pitch, q.c.step, 2, compute,
                                     CUBLAS_GEMM_DEFAULT_TENSOR_OP));
  MUST(cublasGemmBatchedEx(
      handle, kAsIs, kAsIs, kM, kN, kK, &r.alpha, reinterpret_cast<void **>(r.a.list()), in,
      r.a.pitch, reinterpret_cast<void **>(r.b.list()), in, r.b.pitch, &r.beta,
      reinterpret_cast<void **>(r.c.list()), out, r.c.pitch, 2, compute, CUBLAS_GEMM_DEFAULT));
  REQUIRE(p.isSolved() && q.isSolved() && r.isSolved());
}

SCENARIO(mixed_types, Expect()) {
  checkMixed<__half, __half, __half>(CUBLAS_COMPUTE_16F);
  checkMixed<__half, float, float>(CUBLAS_COMPUTE_32F);
  checkMixed<__nv_bfloat16, __nv_bfloat16, float>(CUBLAS_COMPUTE_32F);
  checkMixed<float, float, float>(CUBLAS_COMPUTE_32F_FAST_TF32);
  const Problem<__half, float, float> p;
  MUST(cublasSgemmEx(newHandle(), kAsIs, kAsIs, kM, kN, kK, &p.alpha, p.a.data, CUDA_R_16F,
                     p.a.pitch, p.b.data, CUDA_R_16F, p.b.pitch, &p.beta, p.c.data, CUDA_R_32F,
                     p.c.pitch));
  REQUIRE(p.isSolved());
}

SCENARIO(groups, Expect()) {
  const Problem<float> p(2), q(1, kTurned, kAsIs, 9, 2);
  auto listOf = [](const Matrices<float> &two, const Matrices<float> &one) {
    return onDevice<float *>({two.data, two.at(1, 0, 0), one.data});
  };
  const cublasOperation_t turnA[] = {kAsIs, kTurned}, turnB[] = {kAsIs, kAsIs};
  const int m[] = {kM, 9}, n[] = {kN, 2}, k[] = {kK, kK}, sizes[] = {2, 1},
            pitchA[] = {p.a.pitch, q.a.pitch}, pitchB[] = {p.b.pitch, q.b.pitch},
            pitchC[] = {p.c.pitch, q.c.pitch};
  const float alpha[] = {2, 1}, beta[] = {-1, 0};
  MUST(cublasSgemmGroupedBatched(newHandle(), turnA, turnB, m, n, k, alpha, listOf(p.a, q.a),
                                 pitchA, listOf(p.b, q.b), pitchB, beta, listOf(p.c, q.c), pitchC,
                                 2, sizes));
  REQUIRE(p.isSolved());
  REQUIRE(q.c.hold([&](int, int row, int column) { return q.product(0, row, column); }));
}

SCENARIO(zero_scales_read_nothing, Expect()) {
  cublasHandle_t handle = newHandle();
  float *one = onDevice<float>({1}), *sum = onDevice<float>({NAN}), got = 0;
  const float three = 3;
  MUST(cublasSgemm(handle, kAsIs, kAsIs, 1, 1, 1, &three, one, 1, one, 1, &kZero, sum, 1));
  MUST(cublasSgemm(handle, kAsIs, kAsIs, 1, 1, 1, &kZero, nullptr, 1, nullptr, 1, &three, sum, 1));
  MUST(cublasSgemm(handle, kAsIs, kAsIs, 1, 1, 0, &kOne, nullptr, 1, nullptr, 1, &three, sum, 1));
  MUST(
      cublasSgemm(handle, kAsIs, kAsIs, 0, 1, 1, &kOne, nullptr, 1, nullptr, 1, &kOne, nullptr, 1));
  MUST(cublasGetVector(1, 4, sum, 1, &got, 1));
  REQUIRE(got == 27);
}

SCENARIO(triangular_solves, Expect()) {
  cublasHandle_t handle = newHandle();
  for (int form = 0; form < 16; ++form) {
    const bool right = form & 1, upper = form & 2, turned = form & 4, unit = form & 8;
    const int order = right ? kN : kM;
    Matrices<float> a(order, order, 2);
    const Matrices<float> b(kM, kN, 2);
    for (int at = 0; at < 2 * order; ++at)
      a.before[a.indexOf(at / order, at % order, at % order)] = 4;
    a.data = onDevice(a.before);
    const float alpha = 2;
    MUST(cublasStrsmBatched(handle, cublasSideMode_t(right), cublasFillMode_t(upper),
                            cublasOperation_t(turned), cublasDiagType_t(unit), kM, kN, &alpha,
                            a.list(), a.pitch, b.list(), b.pitch, 2));
    auto triangle = [&](int member, int row, int column) {
      if (turned)
        std::swap(row, column);
      if (row == column)
        return unit ? 1.0 : 4.0;
      return upper == (row < column) ? a(member, row, column) : 0;
    };
    const std::vector<float> x = b.now();
    REQUIRE(b.all([&](long, int member, int row, int column) {
      double sum = 0;
      for (int k = 0; member >= 0 && k < order; ++k)
        sum += right ? x[b.indexOf(member, row, k)] * triangle(member, k, column)
                     : triangle(member, row, k) * x[b.indexOf(member, k, column)];
      return member < 0 || std::fabs(sum - (alpha * b(member, row, column))) < 1e-4;
    }));
  }
}

SCENARIO(scales_are_read_in_order, Expect()) {
  cudaStream_t stream = newStream();
  cublasHandle_t handle = newHandle(stream);
  Problem<float> p;
  const Problem<float> q;
  float *scales = onDevice<float>({0, 0}), *later = onDevice<float>({2, -1});
  Gate gate(stream);
  // Scales on the host are read by the call, and those on the device by its work.
  MUST(p.plain(cublasSgemm, handle));
  p.alpha = p.beta = 0;
  MUST(cudaMemcpyAsync(scales, later, 8, cudaMemcpyDeviceToDevice, stream));
  MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  MUST(cublasSgemm(handle, kAsIs, kAsIs, kM, kN, kK, scales, q.a.data, q.a.pitch, q.b.data,
                   q.b.pitch, scales + 1, q.c.data, q.c.pitch));
  Gate::open();
  REQUIRE(p.isSolved() && q.isSolved());
}

SCENARIO(capture, Expect()) {
  cudaStream_t stream = newStream();
  cublasHandle_t handle = newHandle(stream);
  const Problem<float> p;
  cudaGraphExec_t exec = captured(stream, [&] { MUST(p.plain(cublasSgemm, handle)); });
  auto isUnchanged = [&] { return p.c.now() == p.c.before; };
  REQUIRE(isUnchanged());
  replay(exec, stream);
  REQUIRE(p.isSolved());
  // 2 A B - (2 A B - C) is C.
  replay(exec, stream);
  REQUIRE(isUnchanged());

  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_NOT_INITIALIZED);
  REQUIRE(p.plain(cublasSgemm, handle) == CUBLAS_STATUS_EXECUTION_FAILED);
  REQUIRE(cudaGetLastError() == cudaSuccess);
}

SCENARIO(copies, Expect()) {
  float *memory = onDevice(std::vector<float>(6));
  const float in[] = {1, 2, 3, 4, 5, 6};
  std::vector<float> out(6);
  MUST(cublasSetMatrix(2, 2, 4, in, 2, memory, 3));
  MUST(cublasSetVectorAsync(2, 4, in + 4, 1, memory + 2, 3, nullptr));
  MUST(cublasGetMatrix_64(3, 2, 4, memory, 3, out.data(), 3));
  REQUIRE(out == std::vector<float>({1, 2, 5, 3, 4, 6}));
  REQUIRE(cublasSetMatrix(4, 2, 4, in, 2, memory, 4) == CUBLAS_STATUS_MAPPING_ERROR);
}

static double gelu(double x) { return x / 2 * (1 + std::erf(x / std::sqrt(2))); }

SCENARIO(epilogues, Expect()) {
  cublasLtHandle_t handle = newLtHandle();
  cublasLtMatmulPreference_t preference;
  MUST(cublasLtMatmulPreferenceCreate(&preference));
  for (cublasLtEpilogue_t epilogue :
       {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU,
        CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS,
        CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS}) {
    const Problem<__half, __half, float> p(2, kTurned);
    const Matrices<__half> d(kM, kN, 2), bias(kM, 1, 2), auxiliary(kM, kN, 2);
    cublasLtMatmulDesc_t how = newOperation(epilogue);
    setAttribute(how, CUBLASLT_MATMUL_DESC_TRANSA, kTurned);
    setBiasAndAuxiliary(how, bias, auxiliary);
    cublasLtMatmulHeuristicResult_t best[2];
    int found = 0;
    MUST(cublasLtMatmulAlgoGetHeuristic(handle, how, p.a.layout(), p.b.layout(), p.c.layout(),
                                        d.layout(), preference, 2, best, &found));
    REQUIRE(found == 1 && best->state == CUBLAS_STATUS_SUCCESS);
    MUST(cublasLtMatmul(handle, how, &p.alpha, p.a.data, p.a.layout(), p.b.data, p.b.layout(),
                        &p.beta, p.c.data, p.c.layout(), d.data, d.layout(), &best->algo, nullptr,
                        0, nullptr));
    auto sum = [&](int member, int row, int column) {
      return p.result(member, row, column) +
             (epilogue & CUBLASLT_EPILOGUE_BIAS ? bias(member, row, 0) : 0);
    };
    auto activated = [&](int member, int row, int column) {
      const double x = sum(member, row, column);
      if (epilogue & CUBLASLT_EPILOGUE_GELU)
        return gelu(x);
      return epilogue & CUBLASLT_EPILOGUE_RELU ? std::fmax(x, 0) : x;
    };
    REQUIRE(d.hold(activated, 2e-3));
    const bool keepsSum = (epilogue & CUBLASLT_EPILOGUE_GELU_AUX) == CUBLASLT_EPILOGUE_GELU_AUX;
    REQUIRE(keepsSum ? auxiliary.hold(sum) : auxiliary.hold(auxiliary));
    MUST(cublasLtMatmulDescDestroy(how));
  }
}

SCENARIO(row_major_in_place, Expect()) {
  // Read by rows, each matrix is its transpose, and so the factors change places.
  const Problem<float> p;
  cublasLtMatmulDescOpaque_t how;
  MUST(cublasLtMatmulDescInit(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  setAttribute(&how, CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  const float *scales = onDevice<float>({2, -1});
  cublasLtMatrixLayout_t ofC = p.c.layout(CUBLASLT_ORDER_ROW);
  MUST(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(newHandle()), &how, scales, p.b.data,
                      p.b.layout(CUBLASLT_ORDER_ROW), p.a.data, p.a.layout(CUBLASLT_ORDER_ROW),
                      scales + 1, p.c.data, ofC, p.c.data, ofC, nullptr, nullptr, 0, nullptr));
  REQUIRE(p.isSolved());
}

SCENARIO(bad_arguments, Expect()
                            .says("cublasSgemm_v2: the leading dimension of A is 4, and must be at "
                                  "least 5")
                            .says("alpha is in device memory")
                            .says("cuBLAS does not support this combination of types")
                            .says("cublasLtMatmul: the shapes of A, B, C and D do not fit")) {
  cublasHandle_t handle = newHandle();
  const Problem<float> p;
  auto refuses = [&](cublasOperation_t turnA, int m, int pitchA, int pitchC, const float *alpha) {
    return cublasSgemm(handle, turnA, kAsIs, m, kN, kK, alpha, p.a.data, pitchA, p.b.data,
                       p.b.pitch, &kOne, p.c.data, pitchC) == CUBLAS_STATUS_INVALID_VALUE;
  };
  REQUIRE(refuses(kAsIs, -1, 8, 8, &kOne) && refuses(kAsIs, kM, 4, 8, &kOne) &&
          refuses(kTurned, kM, 6, 8, &kOne) && refuses(kAsIs, kM, 8, 4, &kOne) &&
          refuses(CUBLAS_OP_CONJG, kM, 8, 8, &kOne) && refuses(kAsIs, kM, 8, 8, nullptr) &&
          refuses(kAsIs, kM, 8, 8, p.a.data));
  REQUIRE(cublasSgemmEx(handle, kAsIs, kAsIs, 1, 1, 1, &kOne, p.a.data, CUDA_R_32F, 1, p.b.data,
                        CUDA_R_32F, 1, &kOne, p.c.data, CUDA_R_16F,
                        1) == CUBLAS_STATUS_NOT_SUPPORTED);
  cublasLtMatmulDesc_t how = newOperation();
  REQUIRE(cublasLtMatmul(newLtHandle(), how, &kOne, p.b.data, p.b.layout(), p.a.data, p.a.layout(),
                         &kOne, p.c.data, p.c.layout(), p.c.data, p.c.layout(), nullptr, nullptr, 0,
                         nullptr) == CUBLAS_STATUS_INVALID_VALUE);
  size_t size = 0;
  MUST(cublasLtMatmulDescGetAttribute(how, CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr, 0, &size));
  REQUIRE(size == 8 && cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_TRANSA, &size, 8) ==
                           CUBLAS_STATUS_INVALID_VALUE);
  MUST(cublasDestroy(handle));
  REQUIRE(p.plain(cublasSgemm, handle) == CUBLAS_STATUS_NOT_INITIALIZED);
  REQUIRE(p.c.now() == p.c.before);
}

SCENARIO(not_emulated, Expect()
                           .says("cublasSaxpy_v2 is not emulated")
                           .says("cublasCgemm_v2: data type 4 is not emulated")
                           .says("the attribute EPILOGUE is not emulated")
                           .says("the attribute A_SCALE_POINTER is not emulated")) {
  cublasHandle_t handle = newHandle();
  const Matrices<float> a(2, 2);
  auto *complex = reinterpret_cast<cuComplex *>(a.data);
  const cuComplex one{1, 0};
  REQUIRE(cublasSaxpy(handle, 1, &kOne, a.data, 1, a.data, 1) == CUBLAS_STATUS_NOT_SUPPORTED);
  REQUIRE(cublasCgemm(handle, kAsIs, kAsIs, 1, 1, 1, &one, complex, 1, complex, 1, &one, complex,
                      1) == CUBLAS_STATUS_NOT_SUPPORTED);
  cublasLtMatmulDesc_t scaled = newOperation();
  setAttribute(scaled, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a.data);
  for (cublasLtMatmulDesc_t how : {newOperation(CUBLASLT_EPILOGUE_DGELU), scaled})
    REQUIRE(cublasLtMatmul(newLtHandle(), how, &kOne, a.data, a.layout(), a.data, a.layout(), &kOne,
                           a.data, a.layout(), a.data, a.layout(), nullptr, nullptr, 0,
                           nullptr) == CUBLAS_STATUS_NOT_SUPPORTED);
  REQUIRE(a.now() == a.before);
}

SCENARIO(bad_addresses, Expect()
                            .says("cublasSgemm_v2: A is not in memory that the device can reach")
                            .says("cublasSgemm_v2: B runs past the end of its allocation")
                            .says("cublasSgemmBatched: an array of pointers is not in memory")) {
  for (int fault = 0; fault < 3; ++fault) {
    cublasHandle_t handle = newHandle();
    float *small = onDevice<float>({1}), *large = onDevice(std::vector<float>(2)), onHost[2] = {};
    if (fault < 2)
      MUST(cublasSgemm(handle, kAsIs, kAsIs, 1, 1, 2, &kOne, fault ? large : onHost, 1, small, 2,
                       &kZero, large, 1));
    else
      MUST(cublasSgemmBatched(handle, kAsIs, kAsIs, 1, 1, 1, &kOne, &small, 1, &small, 1, &kZero,
                              &large, 1, 1));
    REQUIRE(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    MUST(cudaDeviceReset());
  }
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }
