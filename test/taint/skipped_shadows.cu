// Shadows are not read for a sum that is tainted already, nor for a shared array that has held no
// secret. Neither may lose a secret that comes late, or by an unusual way.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=seed=3 %run %t
#include "check.h"

constexpr unsigned kSide = 8, kThreads = kSide * kSide, kRounds = 4;

// In each round, `put` fills the tile from the next part of the input, and each thread adds up a
// column. Only the columns that have held a secret may end up tainted.
template <typename Put>
__device__ __forceinline__ void addColumns(const unsigned *in, unsigned *out, unsigned *tile,
                                           Put put) {
  unsigned sum = 0;
#pragma nounroll
  for (unsigned round = 0; round < kRounds; ++round) {
    tile[tid()] = 0;
    __syncthreads();
    put(in + round * kThreads);
    __syncthreads();
#pragma unroll
    for (unsigned row = 0; row < kSide; ++row)
      sum += tile[row * kSide + tid() % kSide];
    __syncthreads();
  }
  if (tid() < kSide)
    out[tid()] = sum;
}

#define FILLED_BY(name, ...)                                                                       \
  KERNEL(name) {                                                                                   \
    __shared__ unsigned tile[kThreads];                                                            \
    addColumns(in, out, tile, [&](const unsigned *from) { __VA_ARGS__; });                         \
  }

__device__ __attribute__((noinline)) void assign(unsigned *to, unsigned value) { *to = value; }

FILLED_BY(by_store, tile[tid()] = from[tid()])
FILLED_BY(by_byte, reinterpret_cast<char *>(tile + tid())[1] = char(from[tid()]))
FILLED_BY(by_volatile, static_cast<volatile unsigned *>(tile)[tid()] = from[tid()])
FILLED_BY(by_atomic, atomicAdd(tile + tid(), from[tid()]))
FILLED_BY(by_exchange, atomicCAS(tile + tid(), 0, from[tid()]))
FILLED_BY(by_condition, if (from[tid()] != 0) tile[tid()] = 1)
FILLED_BY(by_address, tile[tid() + (from[tid()] == 0)] = 1)
FILLED_BY(by_short_copy, if (tid() % 16 == 0) memcpy(tile + tid(), from + tid(), 64))
FILLED_BY(by_long_copy, if (tid() == 0) memcpy(tile, from, sizeof tile))
FILLED_BY(by_fill, memset(tile + tid(), int(from[tid()]), blockDim.y * 4))
FILLED_BY(by_callee, assign(tile + tid(), from[tid()]))

// The shadow of this tile, and so its mark, lies in global memory.
KERNEL(dynamic_tile) {
  extern __shared__ unsigned dynamic[];
  addColumns(in, out, dynamic, [&](const unsigned *from) { dynamic[tid()] = from[tid()]; });
}

// The sums share loads. One that is tainted early must not stop the reads for the others.
template <unsigned Sums> KERNEL(shared_factor) {
  unsigned sums[Sums] = {};
#pragma nounroll
  for (unsigned round = 0; round < kRounds; ++round) {
    const unsigned *from = in + round * kThreads;
#pragma unroll
    for (unsigned i = 0; i < Sums; ++i)
      sums[i] += from[i] * from[kThreads - 1];
  }
#pragma unroll
  for (unsigned i = 0; i < Sums; ++i)
    out[i] = sums[i];
}

// With xor, one tainted byte of the sum says nothing of the others.
KERNEL(bytewise_sum) {
  unsigned sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (unsigned round = 0; round < kRounds; ++round)
    sum ^= in[round * kThreads] ^ in[round * kThreads + 9];
  out[0] = sum;
}

// A sum that starts again is clean again, and then needs its shadows again.
KERNEL(restarted_sum) {
  unsigned sum = 0;
#pragma nounroll
  for (unsigned i = 0; i < 16; ++i) {
    sum = (i % 4 ? sum : 0) + in[i];
    out[i] = sum;
  }
}

static void run(const char *name, void (*kernel)(const unsigned *, unsigned *), unsigned threads,
                const Ranges &secret, const Ranges &expected) {
  Buffers b(secret);
  kernel<<<1, threads, 256>>>(b.in, b.out);
  b.check(name, expected);
}

#define TILE_CASES(kernel)                                                                         \
  run(#kernel "_first", kernel, kThreads, {word(kSide + 2)}, {word(2)});                           \
  run(#kernel "_last", kernel, kThreads, {word(kRounds * kThreads - 3)}, {word(kSide - 3)})

int main() {
  TILE_CASES(by_store);
  TILE_CASES(by_byte);
  TILE_CASES(by_volatile);
  TILE_CASES(by_atomic);
  TILE_CASES(by_exchange);
  TILE_CASES(by_condition);
  TILE_CASES(by_address);
  TILE_CASES(by_short_copy);
  TILE_CASES(by_long_copy);
  TILE_CASES(by_fill);
  TILE_CASES(by_callee);
  TILE_CASES(dynamic_tile);

  constexpr size_t kLast = (kRounds - 1) * kThreads;
  run("few_sums", shared_factor<3>, 1, {word(0), word(kLast + 2)}, {word(0), word(2)});
  run("all_but_one_sum", shared_factor<40>, 1, {words(0, 39)}, {words(0, 39)});
  run("last_sum_is_late", shared_factor<40>, 1, {words(0, 39), word(kLast + 39)}, {words(0, 40)});
  run("first_sum_is_late", shared_factor<40>, 1, {words(1, 40), word(kLast)}, {words(0, 40)});
  run("bytewise_sum", bytewise_sum, 1, {bytes(0, 2), bytes(4 * kLast + 39, 4 * kLast + 40)},
      {bytes(0, 2), bytes(3, 4)});
  run("restarted_sum", restarted_sum, 1, {word(1), word(10)}, {words(1, 4), words(10, 12)});
  return finish();
}
