// A program that only nvcc's defaults build: it has an old C file and OpenMP,
// and uses the libraries that test nvcc's macros.
//
// TARGETS: cuda
// REQUIRES: slow, openmp
// RUN: echo 'seven() { return abs(-7); }' > %t.c
// RUN: gputaint-nvcc --emulate --gputaint-mode=off --extended-lambda --default-stream per-thread -w \
// RUN:   -Xcompiler -fopenmp -lgomp %s %t.c -o %t -run -run-args 3 | FileCheck %s
// CHECK: sum 49000, threads 3

#include <cooperative_groups.h>
#include <omp.h>
#include <thrust/device_vector.h>
#include <thrust/transform_reduce.h>

// Both passes must have these macros, also after the toolkit's headers.
#if defined(__NVCC__) && defined(_OPENMP) && defined(__CUDACC_EXTENDED_LAMBDA__)
constexpr int HasMacros = 1;
#else
constexpr int HasMacros = 0;
#endif

extern "C" int seven();

__global__ void allocate(int **Cell) { *Cell = new int; }

int main(int, char **Arguments) try {
  thrust::device_vector<int> Values(1000, seven());
  int Sum = thrust::transform_reduce(
      Values.begin(), Values.end(),
      [] __host__ __device__(int Value) { return HasMacros * Value * Value; }, 0,
      [] __host__ __device__(int A, int B) { return A + B; });
  [[maybe_unused]] int Wanted = Arguments[1][0] - '0';
  int Threads = 0;
#pragma omp parallel num_threads(Wanted)
  if (omp_get_thread_num() == 2)
    Threads = omp_get_num_threads();
  printf("sum %d, threads %d\n", Sum, HasMacros * Threads);
} catch (...) {
  return 1;
}
