// However the objects of -dc are linked, the program has their device code, or
// the link fails. No link below repeats the options of the compilation.
//
// TARGETS: cuda
// REQUIRES: gxx
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gputaint-nvcc --emulate -dc %s -o main.o -MMD && grep '^main.o: ' main.d
// RUN: gputaint-nvcc --emulate -dc -DCALLEE %s -o callee.o && ar rcs libcallee.a callee.o
// DEFINE: %{works} = %exits 66 ./a.out | FileCheck %s --implicit-check-not=untracked: && rm a.out
// CHECK-DAG: leak-to-host: 4 secret bytes
// CHECK-DAG: error 0, result 21, compiled for 75
// RUN: gputaint-nvcc -L. -lcallee main.o && %{works}
// RUN: gputaint-clang++ main.o libcallee.a && %{works}
//
// The host's compiler needs the device link, even from an archive.
// DEFINE: %{host} = g++ $(gputaint flags --link --emulate)
// RUN: not %{host} main.o callee.o 2>&1 | grep gputaint_device_link_is_missing
// RUN: gputaint-nvcc -dlink main.o callee.o -o link.o
// RUN: %{host} main.o callee.o link.o && %{works}
// RUN: gputaint-nvcc -lib callee.o link.o -o liball.a && %{host} main.o liball.a && %{works}
//
// A driver keeps a device link that has everything, and replaces any other.
// RUN: gputaint-nvcc -v main.o callee.o link.o 2>&1 | not grep offload-link
// RUN: %{works}
// RUN: gputaint-nvcc -dlink callee.o -o part.o && ar rcs libpart.a callee.o part.o
// RUN: gputaint-nvcc main.o callee.o part.o && %{works}
// RUN: gputaint-nvcc main.o libpart.a -Xlinker -M | not grep 'libpart.a(part.o)'
// RUN: %{works}
// RUN: not %{host} main.o callee.o link.o part.o 2>&1 | grep gputaint_allows_one_device_link
//
// With the vendor's library alone, the program says that nothing is tracked.
// It works once the runtime and the emulator are preloaded.
// RUN: g++ main.o callee.o link.o -L%cuda/lib -L%cuda/lib64 -Wl,-rpath,%cuda/lib:%cuda/lib64 -lcudart -o bare
// RUN: env CUDA_VISIBLE_DEVICES= ./bare 2>&1 | grep 'nothing is tracked'
// RUN: %exits 66 env LD_PRELOAD=%build/lib/libgputaint_cuda.so:%build/lib/libgputaint_emulator.so ./bare | FileCheck %s
//
// It also says so if the vendor's library comes before the runtime.
// RUN: g++ main.o callee.o link.o -L%cuda/lib -L%cuda/lib64 -Wl,-rpath,%cuda/lib:%cuda/lib64 -lcudart \
// RUN:   $(gputaint flags --link) -o behind
// RUN: (env CUDA_VISIBLE_DEVICES= ./behind 2>&1 || true) | grep 'untracked: .* bypass this runtime'
//
// Each architecture is linked by itself, so the objects must share one.
// RUN: gputaint-nvcc --emulate -arch=sm_80 -dc -DCALLEE %s -o other.o
// RUN: %exits 1 gputaint-nvcc main.o other.o | FileCheck %s --check-prefix=APART
// APART: no architecture in common: main.o has code for sm_75, and other.o has code for sm_80

__device__ int triple(int Value);

#ifdef CALLEE
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 12 && defined(__CUDACC_RDC__)
__device__ int triple(int Value) { return 3 * Value; }
#endif
#else
#include <gputaint.h>
#include <stdio.h>

__global__ void scale(int *Cell) { *Cell = triple(*Cell); }

int main() {
  int *Cell = nullptr, Value = 7;
  if (cudaMalloc(&Cell, sizeof Value) != cudaSuccess)
    return 0;
  cudaMemcpy(Cell, &Value, sizeof Value, cudaMemcpyHostToDevice);
  gputaint_mark(Cell, sizeof Value, "value");
  scale<<<1, 1>>>(Cell);
  int Error = cudaGetLastError();
  cudaMemcpy(&Value, Cell, sizeof Value, cudaMemcpyDeviceToHost);
  cudaFuncAttributes Attributes;
  cudaFuncGetAttributes(&Attributes, scale);
  printf("error %d, result %d, compiled for %d\n", Error, Value, Attributes.ptxVersion);
}
#endif
