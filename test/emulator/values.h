// Runs a table of expressions on the device and compares each with its value.

#pragma once

#include "check.h"

/// Hides a constant from the compiler, so that the emulator does the work.
template <typename T> __device__ T opaque(T value) {
  volatile T copy = value;
  return copy;
}

inline __device__ unsigned wrongValues;

__device__ inline void same(int line, unsigned long long got, unsigned long long wanted) {
  if (got == wanted)
    return;
  printf("line %d, thread %u: %#llx, not %#llx\n", line, threadIdx.x, got, wanted);
  atomicAdd(&wrongValues, 1);
}
#define SAME(got, wanted) same(__LINE__, got, wanted)

inline void runTable(const char *name, void (*kernel)(), unsigned threads = 1) {
  unsigned wrong = 0;
  MUST(cudaMemcpyToSymbol(wrongValues, &wrong, sizeof wrong));
  kernel<<<1, threads>>>();
  MUST(cudaGetLastError());
  MUST(cudaMemcpyFromSymbol(&wrong, wrongValues, sizeof wrong));
  expect(name, wrong == 0);
}
