// With -fgpu-rdc, taint follows calls and variables between files. What a file
// without tracking does is reported.
//
// TARGETS: cuda gfx942
// DEFINE: %{build} = %cxx -fgpu-rdc %s -c
// RUN: %{build} --emulate -O2 -DLIBRARY -o %t.library.o
// RUN: %{build} --emulate -O2 -DPLAIN --gputaint-mode=off -o %t.plain.o
// RUN: %{build} --emulate -O0 -o %t.o
// RUN: %emulate -fgpu-rdc %t.o %t.library.o %t.plain.o -o %t
// RUN: %exits 0 %t | FileCheck %s --implicit-check-not=untracked:
// RUN: %{build} --emulate -O3 -o %t.o
// RUN: %emulate -fgpu-rdc %t.plain.o %t.library.o %t.o -o %t
// RUN: %exits 0 %t | FileCheck %s --implicit-check-not=untracked:
//
// RUN: %{build} -O2 -DLIBRARY -o %t.library.o
// RUN: %{build} -O2 -DPLAIN -o %t.plain.o
// RUN: %{build} -O2 -o %t.o
// RUN: %cxx -O2 -fgpu-rdc %t.o %t.library.o %t.plain.o -o %t && gputaint verify %t
#include "check.h"

struct Pair {
  unsigned first[20], second;
};

extern __device__ unsigned kept;
__device__ Pair swapped(Pair pair);
__device__ void put(unsigned *to, unsigned value);
__device__ unsigned opaque(unsigned value);
__device__ unsigned fetch(const unsigned *from);
__device__ unsigned keyed(GPUTAINT_SECRET unsigned key);
GPUTAINT_DECLASSIFY __device__ unsigned digest(unsigned value);
__global__ void keep(const unsigned *in, unsigned *out);
__global__ void plain(const unsigned *in, unsigned *out);

#if defined(LIBRARY)
__device__ unsigned kept;
__device__ Pair swapped(Pair pair) { return {{pair.second}, pair.first[0]}; }
__device__ void put(unsigned *to, unsigned value) { *to = value; }
__device__ unsigned fetch(const unsigned *from) { return *from; }
__device__ unsigned keyed(unsigned key) { return key + 1; }
__device__ unsigned digest(unsigned value) { return value * 7; }
KERNEL(keep) { out[0] = kept = in[0]; }
#elif defined(PLAIN)
__device__ unsigned opaque(unsigned value) { return value + 1; }
KERNEL(plain) { out[0] = in[0]; }
#else
KERNEL(by_value) {
  Pair result = swapped({{in[0]}, in[1]});
  out[0] = result.first[0];
  out[1] = result.second;
}

KERNEL(by_pointer) {
  __shared__ unsigned tile[2];
  unsigned own[2];
  for (int i = 0; i < 2; ++i) {
    put(own + i, in[i]);
    put(tile + i, own[i]);
    put(out + i, tile[i]);
  }
}

KERNEL(under_secret) {
  if (in[tid()] > 1)
    put(out + tid(), 1);
}

__global__ void attributes(GPUTAINT_SECRET const unsigned *in, unsigned *out) {
  out[0] = fetch(in + 3);
  out[1] = keyed(1);
  out[2] = digest(in[0]);
  out[3] = fetch(out + 9);
}

KERNEL(read_kept) { out[0] = kept + in[0]; }
KERNEL(into_plain) { out[0] = opaque(in[1]); }

int main() {
  CASE(by_value, 1, 1, bytes(1, 2), bytes(5, 6));
  CASE(by_pointer, 1, 1, word(1), word(1));
  CASE(under_secret, 1, 4, word(2), word(2));
  CASE(attributes, 1, 1, word(9), words(0, 2));
  CASE(keep, 1, 1, word(0), word(0));
  CASE(read_kept, 1, 1, word(1), word(0));
  // CHECK: PASS read_kept
  // CHECK: untracked: call to external function 'opaque(unsigned int)'
  CASE(into_plain, 1, 1, word(0), word(0));
  // CHECK: untracked: kernel 'plain({{.*}})' was built without tracking
  CASE(plain, 1, 1, word(1));
  return finish();
}
#endif
