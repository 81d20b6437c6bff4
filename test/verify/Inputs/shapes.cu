// Kernels of the shapes that make erasure hard. They are built, not run.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cassert>
#include <cstdio>

template <int Count> __device__ __forceinline__ void mix(float *data, int rounds) {
  float state[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i)
    state[i] = data[threadIdx.x + (i * 1024)];
#pragma nounroll
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int i = 0; i < Count; ++i)
      state[i] += state[(i + 7) % Count] * state[(i + 13) % Count];
#pragma unroll
  for (int i = 0; i < Count; ++i)
    data[threadIdx.x + (i * 1024)] = state[i];
}

#if defined(__OPTIMIZE__) && !defined(TRACKED)
extern "C" __global__ void __launch_bounds__(64) all_registers(float *data, int rounds) {
  mix<270>(data, rounds);
}
#endif
extern "C" __global__ void __launch_bounds__(1024) spills(float *data, int rounds) {
  mix<80>(data, rounds);
}

extern "C" __global__ void tiny() {}

__device__ __attribute__((noinline)) int lookUp(const int *in, int index) {
  int table[50];
  for (int i = 0; i < 50; ++i)
    table[i] = in[i] * 3;
  return table[index];
}
__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*operations[2])(int) = {twice, square};

extern "C" __global__ void calls(int *data, int which) {
  assert(which < 2);
  data[0] = operations[which](lookUp(data, data[1]));
  printf("%d\n", which);
}

extern "C" __global__ void early_exits(int *data, unsigned count) {
  __shared__ int tile[256];
  if (threadIdx.x >= count)
    return;
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  for (int i = 0; i < data[1]; ++i)
    if (atomicAdd(data + i, tile[i]) == 7)
      return;
#ifdef __HIP__
  data[threadIdx.x] = __shfl_xor(tile[count - 1 - threadIdx.x], 1);
#else
  data[threadIdx.x] = __shfl_xor_sync(__activemask(), tile[count - 1 - threadIdx.x], 1);
#endif
}

extern "C" __global__ void jump_table(int *data) {
  switch (data[0]) {
  case 0:
    data[3] = data[1];
    break;
  case 1:
    data[9] = data[2] * 7;
    break;
  case 2:
    data[7] = data[3] / data[4];
    break;
  case 3:
    atomicAdd(data + 8, 1);
    break;
  case 4:
    __builtin_trap();
  case 5:
    atomicXor(data + 20, 2);
    break;
  default:
    __builtin_unreachable();
  }
}

#ifdef __HIP__
__device__ __attribute__((noinline)) int descend(const int *in, int depth) {
  volatile int kept = in[depth];
  return kept ? descend(in, depth + 1) * kept : 1;
}
extern "C" __global__ void recursion(int *data) { data[0] = descend(data, 0); }

extern "C" __global__ void dynamic_array(int *data) {
  auto *array = static_cast<volatile int *>(__builtin_alloca(data[0]));
  array[data[1]] = data[2];
  data[3] = array[data[4]];
}

// Some lanes never end, and some trap.
extern "C" __global__ void endless(volatile int *data) {
  if (data[threadIdx.x] == 1)
    __builtin_trap();
  while (threadIdx.x == 2)
    data[0] = data[1];
}

#ifdef __GFX9__
extern "C" __global__ void __launch_bounds__(64) matrices(float *data) {
  using Sum = float __attribute__((ext_vector_type(16)));
  Sum sum = {};
  for (int i = 0; i < int(data[0]); ++i)
    sum = __builtin_amdgcn_mfma_f32_32x32x2f32(data[i], data[i + threadIdx.x], sum, 0, 0, 0);
  reinterpret_cast<Sum *>(data)[threadIdx.x] = sum;
}
#else
extern "C" __global__ void matrices(float *) {}
#endif

#else
// On sm_80 this has a WARPSYNC that looks like sm_90's jumping one.
extern "C" __global__ void partitions(int *data) {
  unsigned peers = __match_any_sync(~0U, data[threadIdx.x]);
#if __CUDA_ARCH__ >= 800
  data[threadIdx.x] = __reduce_max_sync(peers, data[64 + threadIdx.x]);
#endif
  data[0] = int(peers);
}

__device__ __attribute__((noinline)) void leaveIf(bool condition) {
  if (condition)
    asm volatile("exit;");
}
extern "C" __global__ void exits_elsewhere(int *data) {
  leaveIf(data[0] == 1);
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 2; @p exit; }" ::"r"(data[1]));
  data[2] = 3;
}
#endif

#ifdef __HIP__
constexpr int kFull = 64 * 1024;
#else
constexpr int kFull = 48 * 1024;
#endif
extern "C" __global__ void full_shared(char *data) {
  __shared__ char all[kFull];
  all[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = all[data[0] + 128];
}

extern "C" __global__ void dynamic_shared(char *data) {
  extern __shared__ char staged[];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = staged[0];
}

int main() {}
