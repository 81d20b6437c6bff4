// The summaries of cuBLAS give each result the taint of its row, its column and its accumulator.
//
// TARGETS: cuda
// REQUIRES: cublas
// RUN: %emulate %s -lcublas -lcublasLt -o %t && %run %t both
// RUN: %emulate %s --gputaint-labels=on -DHAS_LABELS -lcublas -lcublasLt -o %t && %run %t both
#include "cublas.h"
#include "mappings.h"

using Floats = Matrices<float>;

/// A set of secrets has one of these bits for each.
constexpr int kAlice = 1, kBob = 2, kCarol = 4;
static const char *nameOf(int secret) {
  return secret == kAlice ? "alice" : secret == kBob ? "bob" : "carol";
}

static void mark(const void *element, int secret, size_t size = 1) {
  MUST(gputaint_mark(element, size, nameOf(secret)));
}

/// Whether the whole of an element holds exactly these secrets.
static bool holds(const float *element, int secrets) {
  size_t count = 0;
#ifdef HAS_LABELS
  for (int secret : {kAlice, kBob, kCarol})
    if (gputaint_count_named(element, 4, nameOf(secret), &count);
        count != (secrets & secret ? 4 : 0))
      return false;
#endif
  MUST(gputaint_count(element, 4, &count));
  return count == (secrets ? 4 : 0);
}

/// Whether each element holds the secrets `wanted(member, row, column)`, and the gaps hold none.
template <typename Fn> static bool hasSecrets(const Floats &m, Fn wanted) {
  MUST(cudaDeviceSynchronize());
  return m.all([&](long index, int member, int row, int column) {
    return holds(m.data + index, member < 0 ? 0 : wanted(member, row, column));
  });
}

/// Two products, with a secret in row 1 of the first's A, one in column 2 of the second's B, and
/// one in each's C.
struct Problem {
  explicit Problem(cublasOperation_t turnA = kAsIs, int depth = 4)
      : depth(depth), a(turnA ? depth : 3, turnA ? 3 : depth, 2), b(depth, 3, 2), c(3, 3, 2) {
    mark(turnA ? a.at(0, depth - 1, 1) : a.at(0, 1, depth - 1), kAlice);
    mark(b.at(1, depth - 1, 2), kBob);
    mark(c.at(0, 1, 0), kCarol, 4);
    mark(c.at(1, 2, 1), kCarol, 4);
  }

  static int ofProduct(int member, int row, int column) {
    return (member == 0 && row == 1 ? kAlice : 0) | (member == 1 && column == 2 ? kBob : 0);
  }
  static int ofSum(int member, int row, int column) {
    return ofProduct(member, row, column) | (row == member + 1 && column == member ? kCarol : 0);
  }

  void batched(cublasHandle_t handle, float **listA, float **listB, float **listC,
               const float *beta = &kZero, const float *alpha = &kOne) const {
    MUST(cublasSgemmBatched(handle, kAsIs, kAsIs, 3, 3, depth, alpha, listA, a.pitch, listB,
                            b.pitch, beta, listC, c.pitch, 2));
  }

  int depth;
  Floats a, b, c;
};

SCENARIO(plain_and_strided, Expect()) {
  cublasHandle_t handle = newHandle();
  // The service kernel gives a long line to a whole block.
  for (int depth : {4, 100})
    for (cublasOperation_t turnA : {kAsIs, kTurned}) {
      const Problem p(turnA, depth);
      MUST(cublasSgemmStridedBatched_64(handle, turnA, kAsIs, 3, 3, depth, &kOne, p.a.data,
                                        p.a.pitch, p.a.step, p.b.data, p.b.pitch, p.b.step, &kOne,
                                        p.c.data, p.c.pitch, p.c.step, 2));
      REQUIRE(hasSecrets(p.c, Problem::ofSum));
      for (int member : {0, 1})
        MUST(cublasSgemm(handle, turnA, kAsIs, 3, 3, depth, &kOne, p.a.at(member, 0, 0), p.a.pitch,
                         p.b.at(member, 0, 0), p.b.pitch, &kZero, p.c.at(member, 0, 0), p.c.pitch));
      REQUIRE(hasSecrets(p.c, Problem::ofProduct));
    }
}

__global__ void fillList(float **list, float *first, long step) {
  list[threadIdx.x] = first + (threadIdx.x * step);
}

SCENARIO(lists_that_a_kernel_writes, Expect()) {
  cudaStream_t stream = newStream();
  cublasHandle_t handle = newHandle(stream);
  const Problem p;
  float **lists = onDevice(std::vector<float *>(6));
  auto fill = [&](int which, const Floats &m) {
    fillList<<<1, 2, 0, stream>>>(lists + (2L * which), m.data, m.step);
  };
  fill(0, p.a);
  Gate gate(stream);
  fill(1, p.b);
  fill(2, p.c);
  p.batched(handle, lists, lists + 2, lists + 4, &kOne);
  Gate::open();
  REQUIRE(hasSecrets(p.c, Problem::ofSum));
  p.batched(handle, lists, lists + 2, lists + 4);
  REQUIRE(hasSecrets(p.c, Problem::ofProduct));

  mark(static_cast<void *>(lists + 1), kCarol);
  p.batched(handle, lists, lists + 2, lists + 4);
  REQUIRE(hasSecrets(p.c, [](int member, int row, int column) {
    return Problem::ofProduct(member, row, column) | (member == 1 ? kCarol : 0);
  }));
}

SCENARIO(groups, Expect()) {
  const Problem p;
  const cublasOperation_t turns[] = {kAsIs, kAsIs};
  const int sides[] = {3, 3}, depths[] = {4, 4}, pitches[] = {8, 8}, sizes[] = {1, 1};
  const float alpha[] = {1, 1}, beta[] = {0, 1};
  MUST(cublasSgemmGroupedBatched(newHandle(), turns, turns, sides, sides, depths, alpha, p.a.list(),
                                 pitches, p.b.list(), pitches, beta, p.c.list(), pitches, 2,
                                 sizes));
  REQUIRE(hasSecrets(p.c, [](int member, int row, int column) {
    return (member ? Problem::ofSum : Problem::ofProduct)(member, row, column);
  }));
}

SCENARIO(secret_scales, Expect()) {
  cublasHandle_t handle = newHandle();
  auto everywhere = [](int member, int row, int column) {
    return Problem::ofProduct(member, row, column) | kCarol;
  };
  const Problem p, q;
  static float alpha = 1;
  mark(&alpha, kCarol);
  p.batched(handle, p.a.list(), p.b.list(), p.c.list(), &kZero, &alpha);
  REQUIRE(hasSecrets(p.c, everywhere));

  // A beta on the device may be anything, so C's taint stays although this one is 0.
  float *scales = onDevice<float>({0, 1});
  MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  q.batched(handle, q.a.list(), q.b.list(), q.c.list(), scales, scales + 1);
  REQUIRE(hasSecrets(q.c, Problem::ofSum));
  mark(scales, kCarol);
  q.batched(handle, q.a.list(), q.b.list(), q.c.list(), scales, scales + 1);
  REQUIRE(hasSecrets(q.c, everywhere));
}

SCENARIO(captured_before_any_secret,
         Expect().exits(66).saysOnce("gputaint: leak-to-host").says("alice")) {
  cudaStream_t stream = newStream();
  cublasHandle_t handle = newHandle(stream);
  const Floats a(3, 3, 2), c(3, 3, 2);
  float **listA = a.list(), **listC = c.list();
  cudaGraphExec_t exec = captured(stream, [&] {
    MUST(cublasSgemmBatched(handle, kAsIs, kAsIs, 3, 3, 3, &kOne, listA, a.pitch, listA, a.pitch,
                            &kZero, listC, c.pitch, 2));
  });
  mark(a.at(1, 0, 2), kAlice);
  replay(exec, stream);
  REQUIRE(hasSecrets(c, [](int member, int row, int column) {
    return member == 1 && (row == 0 || column == 2) ? kAlice : 0;
  }));
  fetch(c.at(1, 0, 0));
}

SCENARIO(route_through_a_list,
         Expect()
             .exits(66)

             .saysOnce("gputaint: leak-to-host")
             .saysOnce("stored by cublasSgemmBatched\\(\\) at .*cublas_taint.cu")) {
  const Floats a(1, 1);
  float **listA = a.list();
  mark(a.data, kAlice);
  // This is allocated after the last kernel and never written, so only the summary taints it.
  float *fresh;
  MUST(cudaMalloc(&fresh, 256));
  MUST(cublasSgemmBatched(newHandle(), kAsIs, kAsIs, 1, 1, 1, &kOne, listA, 1, listA, 1, &kZero,
                          onDevice<float *>({fresh}), 1, 1));
  fetch(fresh);
}

SCENARIO(
    listed_result_is_guarded,
    Expect().exits(66).saysOnce("gputaint: leak-to-sink").saysOnce("gputaint: leak-to-mapped")) {
  cublasHandle_t handle = newHandle();
  const Floats a(1, 1), forbidden(1, 1);
  float *managed, **listA = a.list();
  MUST(cudaMallocManaged(&managed, 4));
  mark(a.data, kAlice);
  MUST(gputaint_forbid(forbidden.data, 4));
  MUST(cublasSgemmBatched(handle, kAsIs, kAsIs, 1, 1, 1, &kOne, listA, 1, listA, 1, &kZero,
                          forbidden.list(), 1, 1));
  MUST(cublasSgemmBatched(handle, kAsIs, kAsIs, 1, 1, 1, &kOne, listA, 1, listA, 1, &kZero,
                          onDevice<float *>({managed}), 1, 1));
  MUST(cudaDeviceSynchronize());
}

SCENARIO(triangular_solves, Expect()) {
  cublasHandle_t handle = newHandle();
  for (cublasSideMode_t side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT}) {
    const Floats a(3, 3, 2), b(3, 3, 2);
    mark(a.at(0, 1, 0), kAlice);
    mark(b.at(1, 1, 2), kBob);
    MUST(cublasStrsmBatched(handle, side, CUBLAS_FILL_MODE_LOWER, kAsIs, CUBLAS_DIAG_UNIT, 3, 3,
                            &kOne, a.list(), a.pitch, b.list(), b.pitch, 2));
    REQUIRE(hasSecrets(b, [&](int member, int row, int column) {
      if (member == 0)
        return kAlice;
      return (side == CUBLAS_SIDE_LEFT ? column == 2 : row == 1) ? kBob : 0;
    }));
  }
}

SCENARIO(matmul_with_epilogue, Expect()) {
  const Problem p;
  const Floats d(3, 3, 2), bias(3, 1, 2), auxiliary(3, 3, 2);
  mark(bias.at(1, 0, 0), kAlice);
  mark(d.data, kBob);
  mark(auxiliary.data, kBob);
  cublasLtMatmulDesc_t how = newOperation(CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
  setBiasAndAuxiliary(how, bias, auxiliary);
  MUST(cublasLtMatmul(newLtHandle(), how, &kOne, p.a.data, p.a.layout(), p.b.data, p.b.layout(),
                      &kOne, p.c.data, p.c.layout(), d.data, d.layout(), nullptr, nullptr, 0,
                      nullptr));
  auto wanted = [](int member, int row, int column) {
    return Problem::ofSum(member, row, column) | (member == 1 && row == 0 ? kAlice : 0);
  };
  REQUIRE(hasSecrets(d, wanted) && hasSecrets(auxiliary, wanted));
}

SCENARIO(workspaces, Expect()) {
  const Problem p;
  constexpr size_t kSize = 40000;
  char *lent = onDevice(std::vector<char>(kSize + 1));
  auto isTaintedUpTo = [&](size_t end) {
    MUST(cudaDeviceSynchronize());
    const bool matches = taintIs(lent, {bytes(0, end)}, kSize + 1);
    MUST(gputaint_declassify(lent, kSize));
    return matches;
  };
  // Read by rows, each matrix is its transpose, and so the factors change places.
  cublasLtMatrixLayout_t ofC = p.c.layout(CUBLASLT_ORDER_ROW);
  MUST(cublasLtMatmul(newLtHandle(), newOperation(), &kOne, p.b.data,
                      p.b.layout(CUBLASLT_ORDER_ROW), p.a.data, p.a.layout(CUBLASLT_ORDER_ROW),
                      &kOne, p.c.data, ofC, p.c.data, ofC, nullptr, lent, kSize, nullptr));
  REQUIRE(hasSecrets(p.c, Problem::ofSum) && isTaintedUpTo(kSize));

  cublasHandle_t handle = newHandle();
  MUST(cublasSetWorkspace(handle, lent, kSize));
  p.batched(handle, p.a.list(), p.b.list(), p.c.list());
  REQUIRE(isTaintedUpTo(1));
  MUST(cublasSetStream(handle, nullptr));
  p.batched(handle, p.a.list(), p.b.list(), p.c.list());
  REQUIRE(isTaintedUpTo(0));
}

SCENARIO(matrix_in_two_mappings, Expect()) {
  // A pool that grows by mapping, as ggml's does, has such matrices.
  MUST(cudaSetDevice(0));
  const CUmemAccessDesc access{{kOnDevice, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr pool;
  MUST(cuMemAddressReserve(&pool, 3 * kViewBytes, 0, 0, 0));
  for (size_t page = 0; page < 3; ++page)
    MUST(cuMemMap(pool + (page * kViewBytes), kViewBytes, 0, createPhysical(), 0));
  MUST(cuMemSetAccess(pool, 3 * kViewBytes, &access, 1));
  float *b = reinterpret_cast<float *>(pool + kViewBytes) - 1,
        *c = reinterpret_cast<float *>(pool + (2 * kViewBytes)) - 1;
  mark(b + 1, kBob);
  MUST(cublasSgemm(newHandle(), kAsIs, kAsIs, 1, 2, 1, &kOne, b, 1, b, 1, &kZero, c, 1));
  MUST(cudaDeviceSynchronize());
  REQUIRE(holds(c, 0) && holds(c + 1, kBob));
}

SCENARIO(no_summary, Expect().saysOnce("gputaint: untracked: 'cublasSaxpy_v2' is in use")) {
  const Floats x(1, 1);
  mark(x.data, kAlice);
  REQUIRE(cublasSaxpy(newHandle(), 1, &kOne, x.data, 1, x.data, 1) == CUBLAS_STATUS_NOT_SUPPORTED);
}

SCENARIO(copies, Expect().exits(66).saysOnce("gputaint: leak-to-host")) {
  const Floats m(2, 2);
  static float in[4], out[4];
  mark(in + 2, kAlice, 4);
  MUST(cublasSetMatrix(2, 2, 4, in, 2, m.data, m.pitch));
  REQUIRE(hasSecrets(m, [](int, int row, int column) { return row == 0 && column ? kAlice : 0; }));
  MUST(cublasGetVector(2, 4, m.data + 1, m.pitch, out, 1));
  REQUIRE(gputaint_findings() == 0);
  MUST(cublasGetMatrix(2, 2, 4, m.data, m.pitch, out, 2));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }
