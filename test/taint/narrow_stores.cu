// Threads that store to different bytes of one word must not change each other's taint, whatever
// their order.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=seed=3 %run %t
#include "check.h"

constexpr unsigned kThreads = 128;

// The tile starts out all secret. Each thread then overwrites one element, `Skew` bytes off its
// natural place, and the tile is read back as whole words.
template <typename T, unsigned Skew>
__device__ void overwrite(const unsigned *in, unsigned *out, unsigned *tile) {
  constexpr unsigned kTileWords = kThreads * sizeof(T) / 4 + 1;
  for (unsigned i = tid(); i < kTileWords; i += kThreads)
    tile[i] = in[kWords - 1];
  __syncthreads();
  T value;
  memcpy(&value, reinterpret_cast<const T *>(in) + tid(), sizeof value);
  memcpy(reinterpret_cast<char *>(tile) + Skew + tid() * sizeof value, &value, sizeof value);
  __syncthreads();
  for (unsigned i = tid(); i < kTileWords; i += kThreads)
    out[i] = tile[i];
}

template <typename T, unsigned Skew> KERNEL(in_static) {
  __shared__ unsigned tile[kThreads * 2 + 1];
  overwrite<T, Skew>(in, out, tile);
}

// The shadow of this one lies in global memory.
template <typename T, unsigned Skew> KERNEL(in_dynamic) {
  extern __shared__ unsigned tile[];
  overwrite<T, Skew>(in, out, tile);
}

// Here the array is found only at run time.
template <typename T, unsigned Skew> KERNEL(in_either) {
  __shared__ unsigned tile[kThreads * 2 + 1];
  overwrite<T, Skew>(in, out, blockDim.x == kThreads ? tile : out);
}

template <typename T, unsigned Skew> KERNEL(in_global) { overwrite<T, Skew>(in, out, out); }

template <typename T, unsigned Skew> void checkAll(const char *name) {
  constexpr size_t kSize = kThreads * sizeof(T);
  Ranges secret{word(kWords - 1)}, expected{bytes(0, Skew), bytes(kSize + Skew, kSize + 4)};
  for (size_t i = 1; i < kSize; i += 7) {
    secret.push_back(bytes(i, i + 1));
    expected.push_back(bytes(i + Skew, i + Skew + 1));
  }
  for (auto kernel :
       {in_static<T, Skew>, in_dynamic<T, Skew>, in_either<T, Skew>, in_global<T, Skew>}) {
    Buffers b(secret);
    kernel<<<1, kThreads, kSize + 4>>>(b.in, b.out);
    b.check(name, expected);
  }
}

int main() {
  checkAll<uint8_t, 0>("bytes");
  checkAll<uint16_t, 2>("halves");
  checkAll<uint32_t, 1>("skewed_words");
  checkAll<uint64_t, 3>("skewed_pairs");
  return finish();
}
