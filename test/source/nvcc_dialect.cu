// Code that relies on what nvcc declares and accepts compiles here too, in the oldest C++ dialect
// that programs still ask for.
//
// TARGETS: cuda
// RUN: %emulate -std=c++11 -O1 %s -o %t && %exits 0 %t
// RUN: %exits 1 %cxx -DMISUSE --cuda-host-only -c %s -o %t.o | FileCheck %s --implicit-check-not=error:
#include "Inputs/spaced_launch.h"

#include <sm_20_intrinsics.h>
#include <sm_61_intrinsics.h>

__managed__ int counter = 5;
__device__ __managed__ float slope;

__inline_hint__ __device__ int next(int x) { return x + 1; }

__global__ void update(short *out) {
  auto bump = [] { counter = next(counter); };
  bump();
  slope = __tanhf(0.5f);
  __stcs(out, 7);
}

#ifdef MISUSE
// CHECK: [[#@LINE+1]]:{{.*}} error: host code cannot use the __managed__ variable 'counter'
int plainly() { return counter; }
// CHECK: [[#@LINE+1]]:{{.*}} error: host code cannot use the __managed__ variable 'slope'
template <typename T> T inTemplate() { return slope; }
const float instance = inTemplate<float>();
// CHECK: [[#@LINE+1]]:{{.*}} error: host code cannot use the __managed__ variable 'counter'
void (*inLambda)() = [] { ++counter; };
// CHECK: [[#@LINE+1]]:{{.*}} error: host code cannot use the __managed__ variable 'counter'
void asSource() { cudaMemcpyToSymbol(slope, &counter, 4); }
#endif

int main() {
  short *stored = nullptr;
  cudaMallocManaged(&stored, sizeof *stored);
#ifndef __clang_analyzer__ // clang-tidy runs without the plugin.
  // clang-format off
  update << <1, 1 >> >(stored);
  // clang-format on
#endif
  const bool isOtherwiseUnchanged = launchFromHeader(stored);
  int count = 0;
  float value = 0;
  cudaMemcpyFromSymbol(&count, counter, sizeof counter);
  cudaMemcpyFromSymbol(&value, slope, sizeof slope);
  const bool onDevice = count == 6 && abs(value - 0.4621f) < 0.001f && *stored == 14;
  const bool onHost = min(1, 2u) == 1 && max(1.5, 1) == 1.5 && umin(-1, 2) == 2 &&
                      llmin(-1, 2) == -1 && ullmax(1ull << 40, 2) == 1ull << 40 &&
                      abs(-0.5) == 0.5 && time(nullptr) > 0;
  return onDevice && onHost && isOtherwiseUnchanged ? 0 : 1;
}
