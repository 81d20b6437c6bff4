// Searches for the example's own key in memory that the searching kernel never
// wrote. It finds copies only if earlier work has left them there.

#ifndef GPUTAINT_EXAMPLES_KEY_SCAN_H
#define GPUTAINT_EXAMPLES_KEY_SCAN_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>

constexpr int KeyBytes = 16;

/// Returns byte I of the key. It is computed, so that the search does not
/// itself put a copy of the key in memory.
__host__ __device__ inline uint8_t keyByte(int I) { return 0xa5 ^ (I * 29); }

inline void must(cudaError_t Error) {
  if (Error != cudaSuccess) {
    std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(Error));
    std::exit(1);
  }
}

struct Copies {
  unsigned Shared, Local, Global;
};

__device__ __noinline__ inline unsigned
countKeys(const volatile uint8_t *Memory, int Size) {
  unsigned Found = 0;
  for (int At = 0, Matched = 0; At < Size; ++At) {
    uint8_t Byte = Memory[At];
    Matched = Byte == keyByte(Matched) ? Matched + 1 : Byte == keyByte(0);
    Found += Matched == KeyBytes;
    Matched %= KeyBytes;
  }
  return Found;
}

static __global__ void scan(const uint8_t *Reused, Copies *Result) {
  __shared__ uint8_t Shared[1024];
  uint8_t Local[1024];
  atomicAdd(&Result->Local, countKeys(Local, sizeof Local));
  if (threadIdx.x == 0)
    atomicAdd(&Result->Shared, countKeys(Shared, sizeof Shared));
  if (threadIdx.x == 0 && blockIdx.x == 0)
    Result->Global = countKeys(Reused, KeyBytes);
}

/// Prints how many copies of the key are left. Call this just after freeing the
/// key, so that the first allocation here reuses the key's memory.
inline void scanForKey() {
  uint8_t *Reused = nullptr;
  Copies Found{}, *Result = nullptr;
  int Processors = 0;
  must(cudaMalloc(&Reused, KeyBytes));
  must(cudaMalloc(&Result, sizeof Found));
  must(cudaMemset(Result, 0, sizeof Found));
  must(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  scan<<<Processors, 64>>>(Reused, Result);
  must(cudaGetLastError());
  must(cudaMemcpy(&Found, Result, sizeof Found, cudaMemcpyDeviceToHost));
  std::printf("copies of the key: %u in shared, %u in local, %u in freed "
              "global memory\n",
              Found.Shared, Found.Local, Found.Global);
  must(cudaFree(Reused));
  must(cudaFree(Result));
}

#endif
