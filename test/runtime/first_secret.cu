// Kernels skip tracking only until there is a secret, wherever that comes from.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %exits 0 %t mark && %exits 0 %t upload
// RUN: env GPUTAINT_SOURCES='alloc:0[0:4]' %exits 0 %t variable
#include "check.h"

KERNEL(reverse) {
  __shared__ unsigned tile[64];
  tile[tid()] = in[tid()];
  __syncthreads();
  out[tid()] = tile[63 - tid()];
}

int main(int /*argc*/, char **argv) {
  unsigned key = 5, *in, *out;
  MUST(GPU(Malloc)(&in, kBytes));
  MUST(GPU(Malloc)(&out, kBytes));
  // This one is still queued when the secret comes.
  reverse<<<1, 64>>>(in, out + 64);
  if (argv[1][0] == 'u')
    gputaint_mark(&key, sizeof key, "key");
  MUST(GPU(MemcpyAsync)(in, &key, sizeof key, GPU(MemcpyHostToDevice)));
  if (argv[1][0] == 'm')
    gputaint_mark(in, sizeof key, "key");
  reverse<<<1, 64>>>(in, out);
  expect("tracked", taintIs(out, {word(63)}));
  return finish();
}
