// The stores of one line are joined into one. Each byte keeps its own value and its own taint.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

template <typename T> __device__ __forceinline__ void scatter(const unsigned *in, T *to) {
  T a = in[0], b = in[1], c = in[2], d = in[3], e = in[4];
  to[3] = a, to[0] = b, to[4] = c, to[1] = d, to[2] = e;
}

// The joined store starts one element in, so it is not aligned to its size.
template <typename T> KERNEL(in_global) { scatter(in, reinterpret_cast<T *>(out) + 1); }

template <typename T> KERNEL(in_shared) {
  __shared__ T tile[6];
  if (tid() == 0)
    scatter(in, tile + blockDim.y);
  __syncthreads();
  if (tid() != 0)
    reinterpret_cast<T *>(out)[tid()] = tile[tid()];
}

template <typename T> void checkBoth(const char *name) {
  for (auto kernel : {in_global<T>, in_shared<T>}) {
    Buffers b({bytes(0, 1), bytes(12, 13)});
    kernel<<<1, kernel == in_global<T> ? 1 : 6>>>(b.in, b.out);
    b.check(name,
            {bytes(2 * sizeof(T), 2 * sizeof(T) + 1), bytes(4 * sizeof(T), 4 * sizeof(T) + 1)});
    T got[6];
    MUST(GPU(Memcpy)(got, b.out, sizeof got, GPU(MemcpyDeviceToHost)));
    expect(name, got[1] == 10 && got[2] == 24 && got[3] == 31 && got[4] == 3 && got[5] == 17);
  }
}

// The two pointers are the same, so the store in the middle must stay there.
__global__ void aliased(const unsigned *in, unsigned *out, unsigned *same) {
  unsigned secret = in[0];
  out[0] = secret, same[0] = 1, same[1] = 2, out[1] = secret;
}

// An integer that is stored beside a float keeps its bits, even if they make a signalling NaN.
constexpr unsigned kSignalling = 0x7f800001;
KERNEL(mixed_types) {
  float number = float(in[0]);
  unsigned bits = in[1] - 10 + kSignalling;
  *reinterpret_cast<float *>(out) = number, out[1] = bits;
}

int main() {
  checkBoth<uint8_t>("bytes");
  checkBoth<uint16_t>("halves");
  checkBoth<uint32_t>("words");
  checkBoth<uint64_t>("pairs");

  Buffers b({word(0)});
  aliased<<<1, 1>>>(b.in, b.out, b.out);
  b.check("aliased", {word(1)});
  mixed_types<<<1, 1>>>(b.in, b.out);
  b.check("mixed_types", {word(0)});
  unsigned bits = 0;
  MUST(GPU(Memcpy)(&bits, b.out + 1, sizeof bits, GPU(MemcpyDeviceToHost)));
  expect("mixed_bits", bits == kSignalling);
  return finish();
}
