// Many forms of instruction, on awkward and random operands, give what the emulator gives. The
// emulator starts from IR and the runner from ptxas's output, so they share no decoding.
//
// TARGETS: cuda
// REQUIRES: nvdisasm
// DEFINE: %{flags} = -O3 -ffp-contract=off --gputaint-mode=off %s
// RUN: %emulate %{flags} -o %t.emulated && env GPUTAINT_EMULATOR=processors=1 %run %t.emulated > %t.out
// RUN: %cxx --offload-arch=sm_90 %{flags} -o %t && %run gputaint-machine %t | diff - %t.out
// RUN: FileCheck %s < %t.out
// CHECK: mapped memory holds 7
#include "check.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using u64 = unsigned long long;
constexpr unsigned kThreads = 256, kResults = 32;

// The host fills this through its address, and kernels index it.
__constant__ const u64 *tables[4];

/// Gathers a thread's results. All NaNs count as one, because their payloads may differ.
struct Results {
  u64 *next;

  __device__ void bits(u64 value) {
    next[threadIdx.x] = value;
    next += kThreads;
  }
  __device__ void real(double value) { bits(isnan(value) ? 1 : __double_as_longlong(value)); }
  template <typename Pair> __device__ void pair(const Pair &value) {
    real(float(value.x));
    real(float(value.y));
  }
};

__device__ u64 operand(unsigned which) {
  return __ldg(tables[(threadIdx.x + which) % 4] + threadIdx.x);
}

template <typename T> __device__ T operandAs(unsigned which) {
  u64 bits = operand(which);
  T value;
  memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}

template <typename T> __device__ unsigned packedExtremes(unsigned a, unsigned b, unsigned c) {
  using Pair = T __attribute__((ext_vector_type(2)));
  Pair x = __builtin_bit_cast(Pair, a), y = __builtin_bit_cast(Pair, b),
       z = __builtin_bit_cast(Pair, c);
  Pair least = __builtin_elementwise_min(__builtin_elementwise_min(x, y), z);
  return __builtin_bit_cast(unsigned, least + (__builtin_elementwise_max(x + y, z) ^ y));
}

__global__ void integers(Results out) {
  u64 x = operand(0), y = operand(1);
  unsigned a = x, b = y, c = operand(2);
  out.bits(x * y + operand(3));
  out.bits(x - y);
  out.bits(__mul64hi(x, y));
  out.bits(x / (y | 1));
  out.bits(static_cast<long long>(int(a)) * int(b) + y);
  out.bits(u64(a) * 4 + y);
  out.bits(x << (b % 64));
  out.bits(static_cast<long long>(x) >> (b % 64));
  out.bits(static_cast<long long>(x) < static_cast<long long>(y) ? x : ~y);
  out.bits(__funnelshift_l(a, b, c) ^ __funnelshift_rc(a, b, c % 40));
  out.bits(__byte_perm(a, b, c));
  out.bits(packedExtremes<unsigned short>(a, b, c));
  out.bits(packedExtremes<short>(a, b, c));
  out.bits(unsigned((u64(b) << 32 | a) >> (8 * (c % 4))));
  out.bits((a & ~b) | (~a & c));
  out.bits(min(int(a), max(int(b), int(c))) + min(a + b, c));
  out.bits(__brev(a) + __clz(b) + __ffsll(x) + __popcll(y));
  out.bits(int(a) % int((b >> 20) | 2));
  out.bits(__dp4a(a, b, c) + __usad(a, b, c) + __vabsdiffu4(a, b));
}

__global__ void floats(Results out) {
  auto a = operandAs<float>(0), b = operandAs<float>(1), c = operandAs<float>(2);
  auto x = operandAs<double>(0), y = operandAs<double>(1);
  for (float each :
       {a + b, a / b, sqrtf(a), fmaf(a, -b, c), __fmul_rz(a, b), floorf(a), rintf(b), fminf(a, 1),
        float(x), float(operand(0)), float(short(operand(1))), __saturatef(c)})
    out.real(each);
  for (double each :
       {x * y, x / y, sqrt(x), fma(x, y, 1.5), fmax(x, 1.0), ceil(x), double(operand(0))})
    out.real(each);
  out.bits((a < b) + (2 * !(a >= c)) + (4 * (x != y)));
  out.bits(__float2int_rz(a));
  unsigned byte = 0;
  asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(byte) : "f"(b));
  out.bits(byte);
  out.bits(isnan(x) ? 0 : __double2ull_ru(x));
}

template <typename Pair> __global__ void halves(Results out) {
  auto a = operandAs<Pair>(0), b = operandAs<Pair>(1), c = operandAs<Pair>(2);
  using Half = decltype(a.x);
  out.pair(__hadd2_rn(a, __hneg2(b)));
  out.pair(__hmul2_rn(a, __habs2(b)));
  out.pair(__hfma2(a, b, c));
  out.pair(__hmax2(a, b));
  out.pair(__hgt2(a, b));
  out.pair(Pair(Half(operandAs<float>(0)), Half(operandAs<double>(1))));
  out.real(float(__hadd_rn(a.y, Half(2.5F))));
  out.bits(__hlt(a.x, b.y) + (2 * __hbgeu2(a, c)));
}

template <typename T> __device__ void updateCells(T *cells, T value) {
  atomicOr(cells, value & value >> 7 & value >> 13);
  atomicAnd(cells + 1, ~(T(1) << (value % 29)));
  atomicAdd(cells + 2, value);
  atomicMax(cells + 3, value);
  atomicXor(cells + 4, value);
}

__global__ void memory(Results out) {
  static __device__ u64 globalWide[5] = {0, ~0ULL};
  static __device__ unsigned globalNarrow[5] = {0, ~0U};
  __shared__ u64 wide[5];
  __shared__ unsigned narrow[5];
  __shared__ uint4 vectors[kThreads];
  unsigned own = threadIdx.x;
  u64 x = operand(0);
  if (own < 5)
    wide[own] = narrow[own] = own * 0x7777;
  vectors[own] = make_uint4(x, x >> 32, own, ~own);
  out.bits(__syncthreads_count(x & 1) + (1000 * __syncthreads_or(x == 1)) +
           __syncthreads_and(x != 1));
  updateCells(globalWide, x);
  updateCells<unsigned>(globalNarrow, x);
  updateCells(wide, x);
  updateCells<unsigned>(narrow, x);
  __threadfence();
  __syncthreads();
  out.bits(__ldcg(globalWide + (own % 5)) + wide[own % 5]);
  out.bits(__ldcv(globalNarrow + (own % 5)) + narrow[own % 5]);
  out.bits(reinterpret_cast<signed char *>(vectors)[x % sizeof vectors]);
  out.bits(reinterpret_cast<unsigned short *>(vectors)[x % (sizeof vectors / 2)]);

  uint4 local[4] = {vectors[own ^ 1], vectors[own ^ 2], vectors[own ^ 3], vectors[own ^ 4]};
  reinterpret_cast<unsigned char *>(local)[x % sizeof local] = own;
  out.bits(local[x / 16 % 4].x + local[x / 16 % 4].w);
  u64 *cell = out.next + own;
  out.bits(x);
  out.bits(atomicCAS(cell, x | 1, 5));
  out.bits(atomicExch(cell, *cell + 1));
  out.bits(__match_any_sync(~0U, x % 5) + __ballot_sync(~0U, x & 2) + __shfl_up_sync(~0U, x, 3, 8));
}

/// The lanes of one warp take a lock in turn, which needs the holder to get past those that spin.
__global__ void lock(Results out) {
  static __device__ unsigned held, total;
  while (atomicCAS(&held, 0, 1) != 0)
    continue;
  *static_cast<volatile unsigned *>(&total) =
      *static_cast<volatile unsigned *>(&total) + threadIdx.x;
  atomicExch(&held, 0);
  __syncthreads();
  out.bits(total);
}

__global__ void storeToHost(volatile unsigned *mapped) {
  *mapped = 7;
  __threadfence_system();
}

int main() {
  // Zeros, ones, extremes, infinities, NaNs and denormals of every width come first.
  const u64 awkward[] = {
      0,          1,          ~0ULL,      1ULL << 63, 0x7fffffff,         0x80000000,
      0x7f800000, 0x3f800000, 0x7c003c00, 0x80007e00, 0x7ff0000000000000, 0x3ff0000040200000};
  constexpr unsigned kAwkward = sizeof awkward / sizeof *awkward;
  u64 *operands[4], *results = nullptr, state = 1;
  for (u64 *&table : operands) {
    MUST(cudaMallocManaged(&table, kThreads * sizeof(u64)));
    for (unsigned index = 0; index < kThreads; ++index) {
      state = (state * 6364136223846793005ULL) + 1442695040888963407ULL;
      table[index] = index < kThreads / 2 ? awkward[(state >> 40) % kAwkward] : state ^ state >> 29;
    }
  }
  void *address = nullptr;
  MUST(cudaGetSymbolAddress(&address, tables));
  MUST(cudaMemcpy(address, static_cast<void *>(operands), sizeof operands, cudaMemcpyHostToDevice));
  MUST(cudaMallocManaged(&results, kResults * kThreads * sizeof(u64)));

  unsigned number = 0;
  for (auto kernel : {integers, floats, halves<__half2>, halves<__nv_bfloat162>, memory, lock}) {
    MUST(cudaMemset(results, 0, kResults * kThreads * sizeof(u64)));
    kernel<<<1, kThreads>>>(Results{results});
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    for (unsigned index = 0; index < kResults * kThreads; ++index)
      if (results[index] != 0)
        std::printf("kernel %u, result %u, thread %u: %llx\n", number, index / kThreads,
                    index % kThreads, results[index]);
    ++number;
  }

  unsigned *mapped = nullptr;
  MUST(cudaHostAlloc(&mapped, sizeof *mapped, cudaHostAllocMapped));
  storeToHost<<<1, 1>>>(mapped);
  MUST(cudaDeviceSynchronize());
  std::printf("mapped memory holds %u\n", *mapped);
}
