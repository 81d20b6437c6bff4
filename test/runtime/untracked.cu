// What the runtime cannot follow is reported as untracked, but only once the process has a secret.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-mode=off -DPLAIN -c %s -o %t.o
// RUN: %emulate -O2 %s %t.o -o %t
// RUN: %exits 0 %t | FileCheck %s --check-prefixes=CHECK,%VENDOR --implicit-check-not=untracked:
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t
#include "check.h"

__global__ void plain(const unsigned *in, unsigned *out);

#ifdef PLAIN
KERNEL(plain) { out[0] = in[0]; }
#else
KERNEL(assembly) {
  unsigned value = 0;
#ifdef __HIP__
  // A descriptor with no format, which a GPU takes for one that is not bound.
  value = __builtin_amdgcn_raw_buffer_load_b32(
      __builtin_amdgcn_make_buffer_rsrc(const_cast<unsigned *>(in), 0, 4, 0), 0, 0, 0);
#else
  asm volatile(".reg .u32 kept; ld.global.u32 kept, [%1]; mov.u32 %0, kept;"
               : "=r"(value)
               : "l"(in));
#endif
  out[0] = value;
}

KERNEL(past_the_array) {
  __shared__ unsigned tile[4];
  tile[0] = in[0];
  __syncthreads();
  out[0] = static_cast<volatile unsigned *>(tile)[in[1] - 6];
}

static void all(Range secret, const Ranges &assumed) {
  Buffers b({secret});
  assembly<<<1, 1>>>(b.in, b.out);
  b.check("assembly", assumed);
  past_the_array<<<1, 1>>>(b.in, b.out);
  b.check("past_the_array", assumed);
  plain<<<1, 1>>>(b.in, b.out);
  // The emulator has no such call; the runtime still sees it.
  expect("passed_on", GPU(IpcGetMemHandle)(nullptr, b.in) == GPU(ErrorNotSupported));
}

int main() {
  all(bytes(0, 0), {});
  // CHECK: PASS passed_on
  // CUDA: gputaint: untracked: inline PTX 'ld.global.u32'
  // HIP: gputaint: untracked: a buffer access with
  // CHECK-NEXT: #0 assembly {{.*}}untracked.cu:
  // CHECK: gputaint: untracked: a read of shared or local memory outside
  // CHECK: gputaint: untracked: kernel 'plain(unsigned int const*, unsigned int*)' was built without tracking
  // CHECK: gputaint: untracked: taint does not follow {{cuda|hip}}IpcGetMemHandle
  // CHECK-NEXT: #0 all
  // CHECK: summary: 0 findings, 4 untracked places
  all(word(0), {word(0)});
  return finish();
}
#endif
