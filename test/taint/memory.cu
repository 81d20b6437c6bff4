// Memory that is hard to shadow: full shared memory, and pointers that leave
// their allocation or are held in memory.
//
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=seed=5 %run %t
// RUN: %cxx -O2 %oldest -c %s -o %t.o
#include "check.h"

constexpr unsigned kFullWords = kMostStaticShared / 4;

KERNEL(all_static_shared) {
  __shared__ unsigned tile[kFullWords];
  tile[kFullWords - 1 - threadIdx.x] = in[tid()];
  __syncthreads();
  out[tid()] = tile[kFullWords - 1 - (threadIdx.x ^ 1)];
}

__global__ void all_dynamic_shared(const unsigned *in, unsigned *out, unsigned words) {
  extern __shared__ unsigned first[];
  extern __shared__ unsigned alias[];
  first[words - 1 - threadIdx.x] = in[tid()];
  __syncthreads();
  out[tid()] = alias[words - 1 - (threadIdx.x ^ 1)];
}

KERNEL(one_dynamic_byte) {
  extern __shared__ unsigned char byte[];
  if (threadIdx.x == 0)
    byte[0] = in[0];
  __syncthreads();
  out[tid()] = byte[0];
}

__shared__ unsigned moduleTile[8];
__device__ __attribute__((noinline)) unsigned readTile(unsigned i) { return moduleTile[i]; }
KERNEL(shared_in_callee) {
  moduleTile[threadIdx.x] = in[tid()];
  __syncthreads();
  out[tid()] = readTile(7 - threadIdx.x);
}

__device__ unsigned remember(unsigned value, bool store) {
  static unsigned kept;
  if (store)
    kept = value;
  return kept;
}
KERNEL(static_variable) { out[blockIdx.x] = remember(in[0], gridDim.x == 1); }

__global__ void out_of_bounds(const unsigned *base, long distance, unsigned *const *target) {
  (*target)[tid()] = base[distance + tid()];
}

// A flag publishes a value to a thread that spins on it.
KERNEL(hand_over) {
  volatile unsigned *value = out + 100, *flag = out + 101;
  if (threadIdx.x == 33) {
    *value = in[0];
    __threadfence();
    *flag = 1;
  } else if (threadIdx.x == 0) {
    while (*flag == 0) {
    }
    out[0] = *value;
  }
}

int main() {
  CASE(shared_in_callee, 1, 8, word(1), word(6));
  CASE(static_variable, 1, 1, word(0), word(0));
  CASE(static_variable, 2, 1, bytes(0, 0), words(0, 2));
  CASE(hand_over, 1, 64, word(0), word(0), word(100));
  {
    Buffers b({word(70)});
    all_static_shared<<<16, 64>>>(b.in, b.out);
    b.check("all_static_shared", {word(71)});
  }
  {
    constexpr int kMost = kMostDynamicShared;
    Buffers b({word(1000)});
    MUST(GPU(FuncSetAttribute)(reinterpret_cast<const void *>(all_dynamic_shared),
                               GPU(FuncAttributeMaxDynamicSharedMemorySize), kMost));
    // More blocks than there is scratch memory for, unless each gives its back.
    all_dynamic_shared<<<512, 2, kMost>>>(b.in, b.out, kMost / 4);
    b.check("all_dynamic_shared", {word(1001)});
  }
  {
    Buffers b({word(0)});
    one_dynamic_byte<<<1, 2, 1>>>(b.in, b.out);
    b.check("one_dynamic_byte", {bytes(0, 1), bytes(4, 5)});
  }
  Buffers b({word(3)}), other({});
  MUST(GPU(Memcpy)(other.out, static_cast<void *>(&b.out), sizeof b.out, GPU(MemcpyHostToDevice)));
  out_of_bounds<<<1, 8>>>(other.in, b.in - other.in, reinterpret_cast<unsigned **>(other.out));
  b.check("out_of_bounds", {word(3)});
  return finish();
}
