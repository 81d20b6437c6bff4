// --gputaint-check reports table-based AES and an early exit, and finds nothing in ChaCha20.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-check=branch,address %s -o %t
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=secret-address
// RUN: %emulate -O0 --gputaint-check=branch --gputaint-check=address %s -o %t
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=secret-address
// RUN: %emulate -O2 --gputaint-check=address %s -o %t && %exits 0 %t
//
// RUN: %emulate -O2 --gputaint-check=branch,address %root/bench/aes.cu -o %t
// RUN: %exits 66 %t | FileCheck %s --check-prefix=AES --implicit-check-not=secret-branch
// AES: secret-address: an address depends on a secret
// AES-NEXT: #0 {{.*}}aes.cu:
#include "check.h"

__device__ void mixRow(unsigned &a, unsigned b, unsigned &d, int bits) {
  a += b;
  d = (d ^ a) << bits | (d ^ a) >> (32 - bits);
}

// Words 4 to 11 of the state are the key.
KERNEL(chacha20) {
  unsigned x[16];
  for (int i = 0; i < 16; ++i)
    x[i] = in[i];
  for (int step = 0; step < 80; ++step) {
    const int column = step % 4, slant = step / 4 % 2;
    unsigned &a = x[column], &b = x[4 + (column + slant) % 4], &c = x[8 + (column + 2 * slant) % 4],
             &d = x[12 + (column + 3 * slant) % 4];
    mixRow(a, b, d, 16);
    mixRow(c, d, b, 12);
    mixRow(a, b, d, 8);
    mixRow(c, d, b, 7);
  }
  for (int i = 0; i < 16; ++i)
    out[i] = x[i] + in[i];
}

// CHECK: PASS chacha20
// CHECK-NOT: gputaint:
// CHECK: VALUE chacha20
KERNEL(compare) {
  // CHECK: secret-branch: a branch depends on a secret
  // CHECK-NEXT: #0 compare {{.*}}constant_time.cu:[[#@LINE+3]]
  // CHECK: then decides a branch in compare()
  for (unsigned i = 0, size = in[0]; i < size; ++i)
    if (in[4 + i] == in[20 + i])
      atomicAdd(out, 1);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  CASE(chacha20, 1, 1, words(4, 12), words(0, 16));
  CASE(compare, 1, 1, words(4, 12));
  return finish();
}
