// Summaries of closed libraries: ours of NCCL, and the user's. What has none is named.
//
// TARGETS: cuda
// RUN: rm -rf %t && mkdir %t
// RUN: %clang -x c -shared -fPIC %S/Inputs/libraries.c -o %t/libcudnn.so
// RUN: %emulate -O2 %s -L%t -Wl,-rpath,%t -lcudnn -o %t/program
// RUN: %exits 0 %t/program | FileCheck %s --implicit-check-not=untracked:
// CHECK: PASS all_reduce
// CHECK: untracked: taint does not follow a collective between ranks
// CHECK: untracked: 'cudnnAddTensor' is in use
#include "check.h"

extern "C" {
int cudnnAddTensor(), cudnnScaleTensor();
int ncclAllGather(void *, void *, size_t, int, int *, void *);
int ncclAllReduce(void *, void *, size_t, int, int, int *, void *);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  Buffers b({word(662)});
  unsigned *right = b.in + 512;

  const gputaint_view from{right + 148, 4, 4, 4, 0, 0, 0, 0}, to{b.out, 4, 8, 1, 0, 0, 0, 0},
      all{b.out, 1, 0, kBytes, 0, 0, 0, 0};
  MUST(gputaint_summarize("cudnnScaleTensor"));
  MUST(cudnnScaleTensor());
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
  MUST(cudnnAddTensor());
  return finish();
}
