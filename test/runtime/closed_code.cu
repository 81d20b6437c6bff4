// Summaries of closed libraries, ours and the user's. What has none is named.
//
// TARGETS: cuda
// RUN: rm -rf %t && mkdir %t
// RUN: %clang -x c -shared -fPIC %S/Inputs/libraries.c -o %t/libcublas.so
// RUN: %emulate -O2 %s -L%t -Wl,-rpath,%t -lcublas -o %t/program
// RUN: %exits 0 %t/program | FileCheck %s --implicit-check-not=untracked:
// CHECK: PASS all_reduce
// CHECK: untracked: taint does not follow a collective between ranks
// CHECK: untracked: 'cublasSaxpy_v2' is in use
#include "check.h"

extern "C" {
int cublasSgemm_v2(void *, int, int, int, int, int, const float *, void *, int, void *, int,
                   const float *, void *, int);
int cublasGemmStridedBatchedEx(void *, int, int, int, int, int, const float *, void *, int, int,
                               long, void *, int, int, long, const float *, void *, int, int, long,
                               int, int, int);
int cublasLtMatmul(void *, long *, const float *, void *, long *, void *, long *, const float *,
                   void *, long *, void *, long *, void *, void *, size_t, void *);
int cublasSaxpy_v2(), cublasSscal_v2();
int ncclAllGather(void *, void *, size_t, int, int *, void *);
int ncclAllReduce(void *, void *, size_t, int, int, int *, void *);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const float one = 1, zero = 0;
  // A is 4 x 100 at word 0, and B is 100 x 3 at word 512. A(1, 99) is secret.
  Buffers b({word(99 * 4 + 1)});
  unsigned *right = b.in + 512;
  auto product = [&](int turnA, int pitchA, const float &beta) {
    MUST(cublasSgemm_v2(nullptr, turnA, 0, 4, 3, 100, &one, b.in, pitchA, right, 100, &beta, b.out,
                        5));
  };
  product(0, 4, zero);
  expect("row", taintIs(b.out, {word(1), word(6), word(11)}));
  product(1, 100, one);
  expect("turned_and_added",
         taintIs(b.out, {word(1), word(6), word(11), word(3), word(8), word(13)}));
  gputaint_declassify(b.in, kBytes);
  gputaint_mark(right + 150, 1, "column");
  product(0, 4, zero);
  expect("column", taintIs(b.out, {words(5, 9)}));

  // Two products of 2 x 2 halves. B of the second has the secret, in its column 1.
  MUST(cublasGemmStridedBatchedEx(nullptr, 0, 0, 2, 2, 2, &one, b.in, 2, 2, 4, right + 147, 2, 2, 4,
                                  &zero, b.out + 4, 0, 2, 4, 2, 68, 0));
  expect("batched", taintIs(b.out, {words(10, 12)}));

  // Row-major, with a secret bias for row 1.
  long layout[9] = {0, 1, 2, 2, 2, 1}, how[27] = {};
  how[7] = 4, how[8] = reinterpret_cast<long>(right + 149);
  MUST(cublasLtMatmul(nullptr, how, &one, b.in, layout, b.in, layout, &zero, b.out, layout,
                      b.out + 8, layout, nullptr, nullptr, 0, nullptr));
  expect("bias", taintIs(b.out, {words(10, 12)}));

  const gputaint_view from{right + 148, 4, 4, 4, 0, 0, 0, 0}, to{b.out, 4, 8, 1, 0, 0, 0, 0},
      all{b.out, 1, 0, kBytes, 0, 0, 0, 0};
  MUST(gputaint_summarize("cublasSscal_v2"));
  MUST(cublasSscal_v2());
  MUST(gputaint_flow(&all, nullptr, nullptr));
  MUST(gputaint_flow(&to, &from, nullptr));
  expect("own_summary", taintIs(b.out, {bytes(16, 17)}));
  const gputaint_view tooLong{b.out, 4, kBytes, 1, 0, 0, 0, 0};
  expect("bad_views", gputaint_flow(&all, &from, nullptr) == GPUTAINT_BAD_SHAPE &&
                          gputaint_flow(&tooLong, &from, nullptr) == GPUTAINT_BAD_ADDRESS);

  int alone[] = {1, 0}, pair[] = {2, 1};
  MUST(ncclAllReduce(right + 148, b.out, 8, 7, 0, alone, nullptr));
  expect("all_reduce", taintIs(b.out, {word(2)}));
  MUST(ncclAllGather(right + 149, b.out, 3, 7, pair, nullptr));
  expect("all_gather", taintIs(b.out, {word(1), word(4)}));
  MUST(cublasSaxpy_v2());
  return finish();
}
