// MFMA and WMMA give the product, and a secret taints its row or column alone.
// The layouts are those that AMD's matrix instruction calculator prints.
//
// TARGETS: hip
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %if gfx1100 %{ %emulate -O2 -mwavefrontsize64 %s -o %t && %run %t %}
// RUN: %cxx -O2 %s -o %t -Rpass-missed=gputaint 2>&1 | count 0 && gputaint verify %t
#include "check.h"

template <typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));

constexpr unsigned kItems = 32, kLanes = 64, kOperand = kItems * kLanes;

// Operand `which` of this lane; a vector takes `Step` for each item.
template <typename T, int N, int Step = 1>
__device__ Vector<T, N * Step> load(const int *in, int which) {
  Vector<T, N * Step> items = {};
  for (int i = 0; i < N; ++i)
    items[i * Step] = T(in[(which * kOperand) + (tid() * kItems) + i]);
  return items;
}

template <typename To, typename From> __device__ To as(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <int N, int Step = 1, typename T> __device__ void store(int *out, T items) {
  for (int i = 0; i < N; ++i)
    out[(tid() * kItems) + i] = int(items[i * Step]);
}

using Half = _Float16;
#define FACTORS(T, N) load<T, N>(in, 0), load<T, N>(in, 1)

__global__ void multiply(const int *in, int *out, int shape) {
#if defined(__GFX9__)
  auto first = [&](auto type, int which) { return load<decltype(type), 1>(in, which)[0]; };
  auto packed = [&](int which) { return as<long>(load<signed char, 8>(in, which)); };
  if (shape == 0)
    store<16>(out, __builtin_amdgcn_mfma_f32_32x32x8f16(FACTORS(Half, 4), load<float, 16>(in, 2), 0,
                                                        0, 0));
  if (shape == 1)
    store<32>(out, __builtin_amdgcn_mfma_f32_32x32x4f16(FACTORS(Half, 4), load<float, 32>(in, 2), 0,
                                                        0, 0));
  if (shape == 2)
    store<16>(out, __builtin_amdgcn_mfma_f32_16x16x1f32(first(0.F, 0), first(0.F, 1),
                                                        load<float, 16>(in, 2), 0, 0, 0));
  if (shape == 3)
    store<4>(out,
             __builtin_amdgcn_mfma_f32_4x4x4f16(FACTORS(Half, 4), load<float, 4>(in, 2), 0, 0, 0));
  if (shape == 4)
    store<4>(out, __builtin_amdgcn_mfma_i32_16x16x32_i8(packed(0), packed(1), load<int, 4>(in, 2),
                                                        0, 0, 0));
  if (shape == 5)
    store<4>(out, __builtin_amdgcn_mfma_f64_16x16x4f64(first(0., 0), first(0., 1),
                                                       load<double, 4>(in, 2), 0, 0, 0));
  if (shape == 6)
    out[tid() * kItems] =
        int(__builtin_amdgcn_mfma_f64_4x4x4f64(first(0., 0), first(0., 1), first(0., 2), 0, 0, 0));
#ifdef __gfx950__
  if (shape == 7)
    store<16>(out, __builtin_amdgcn_mfma_f32_32x32x16_f16(FACTORS(Half, 8), load<float, 16>(in, 2),
                                                          0, 0, 0));
#endif
#elif defined(__GFX12__)
  constexpr int kOwn = 256 / __AMDGCN_WAVEFRONT_SIZE;
#if __AMDGCN_WAVEFRONT_SIZE == 32
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32_gfx12
  using Bytes = Vector<int, 2>;
#else
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w64_gfx12
  using Bytes = int;
#endif
  auto packed = [&](int which) { return as<Bytes>(load<signed char, kOwn>(in, which)); };
  if (shape == 0)
    store<kOwn>(out, WMMA(f32_16x16x16_f16)(FACTORS(Half, kOwn), load<float, kOwn>(in, 2)));
  if (shape == 1)
    store<kOwn>(out, WMMA(f16_16x16x16_f16)(FACTORS(Half, kOwn), load<Half, kOwn>(in, 2)));
  if (shape == 2)
    store<kOwn>(out, WMMA(i32_16x16x16_iu8)(true, packed(0), true, packed(1),
                                            load<int, kOwn>(in, 2), false));
#elif defined(__GFX11__)
#if __AMDGCN_WAVEFRONT_SIZE == 32
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32
#else
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w64
#endif
  constexpr int kSums = 256 / __AMDGCN_WAVEFRONT_SIZE;
  auto packed = [&](int which) { return as<Vector<int, 4>>(load<signed char, 16>(in, which)); };
  if (shape == 0)
    store<kSums>(out, WMMA(f32_16x16x16_f16)(FACTORS(Half, 16), load<float, kSums>(in, 2)));
  if (shape == 1)
    store<kSums, 2>(out,
                    WMMA(f16_16x16x16_f16)(FACTORS(Half, 16), load<Half, kSums, 2>(in, 2), false));
  if (shape == 2)
    store<kSums>(out, WMMA(i32_16x16x16_iu8)(true, packed(0), true, packed(1),
                                             load<int, kSums>(in, 2), false));
#else
  out[shape] = in[0];
#endif
}

struct Cell {
  unsigned block, row, column;
};
struct Shape {
  const char *name;
  unsigned side, blocks, factors, sums;
  Cell (*sumAt)(unsigned lane, unsigned item);
};

static Cell of32(unsigned lane, unsigned item) {
  return {item / 16, (8 * (item / 4) % 32) + (4 * (lane / 32)) + (item % 4), lane % 32};
}
static Cell of16(unsigned lane, unsigned item) {
  return {item / 4, (4 * (lane / 16)) + (item % 4), lane % 16};
}
static Cell interleaved(unsigned lane, unsigned item) {
  return {0, (item * warpLanes() / 16) + (lane / 16), lane % 16};
}

static Cell ofRdna4(unsigned lane, unsigned item) {
  return {0, (8 * (lane / 16 % 2)) + (4 * (lane / 32)) + item, lane % 16};
}

static void check(const Shape &s, int number, bool replicated) {
  unsigned lanes = warpLanes(), period = s.side * s.blocks;
  std::vector<int> inputs(size_t(3) * kOperand), got(kOperand);
  auto at = [](unsigned which, unsigned lane, unsigned item) {
    return (which * kOperand) + (lane * kItems) + item;
  };
  for (unsigned i = 0; i < inputs.size(); ++i) {
    unsigned own =
        replicated && i < 2 * kOperand ? (i / kOperand * kOperand) + (i % (16 * kItems)) : i;
    inputs[i] = int(own * 2654435761U >> 29) - 3;
  }
  int *in = nullptr, *out = nullptr;
  MUST(hipMalloc(&in, inputs.size() * 4));
  MUST(hipMalloc(&out, got.size() * 4));
  MUST(hipMemcpy(in, inputs.data(), inputs.size() * 4, hipMemcpyHostToDevice));
  markDecoys(in, inputs.size() * 4);
  const unsigned left = 13, right = 22, sum = 30;
  for (unsigned index : {at(0, left, s.factors - 1), at(1, right, 0), at(2, sum, s.sums - 1)})
    gputaint_mark(in + index, 4, "element");
  multiply<<<1, lanes>>>(in, out, number);
  gputaint_allow(got.data(), got.size() * 4);
  MUST(hipMemcpy(got.data(), out, got.size() * 4, hipMemcpyDeviceToHost));

  bool correct = true;
  Ranges expected;
  for (unsigned lane = 0; lane < lanes; ++lane)
    for (unsigned item = 0; item < s.sums; ++item) {
      Cell c = s.sumAt(lane, item);
      unsigned row = (c.block * s.side) + c.row, column = (c.block * s.side) + c.column;
      int wanted = inputs[at(2, lane, item)];
      for (unsigned group = 0; group < (replicated ? period : lanes); group += period)
        for (unsigned k = 0; k < s.factors; ++k)
          wanted += inputs[at(0, group + row, k)] * inputs[at(1, group + column, k)];
      correct &= got[at(0, lane, item)] == wanted;
      if (row == left % period || column == right % period || (lane == sum && item == s.sums - 1))
        expected.push_back(word(at(0, lane, item)));
    }
  expect(s.name, correct && taintIs(out, expected, got.size() * 4));
  MUST(hipFree(in));
  MUST(hipFree(out));
}

int main() {
  hipDeviceProp_t card;
  MUST(hipGetDeviceProperties(&card, 0));
  unsigned sums = 256 / warpLanes();
  std::vector<Shape> mfma = {
      {"32x32x8", 32, 1, 4, 16, of32},
      {"32x32x4, two blocks", 32, 2, 4, 32, of32},
      {"16x16x1, four blocks", 16, 4, 1, 16, of16},
      {"4x4x4, sixteen blocks", 4, 16, 4, 4,
       [](unsigned lane, unsigned item) { return Cell{lane / 4, item, lane % 4}; }},
      {"16x16x32 of bytes", 16, 1, 8, 4, of16},
      {"16x16x4 of doubles", 16, 1, 1, 4, interleaved},
      {"4x4x4 of doubles", 4, 4, 1, 1,
       [](unsigned lane, unsigned) { return Cell{lane / 4 % 4, lane / 16, lane % 4}; }}};
  if (card.minor == 5)
    mfma.push_back({"32x32x16", 32, 1, 8, 16, of32});
  bool replicated = card.major == 11;
  std::vector<Shape> wmma;
  for (const char *name : {"floats", "halves", "bytes"})
    wmma.push_back({name, 16, 1, replicated ? 16 : sums, sums, replicated ? interleaved : ofRdna4});
  int number = 0;
  for (const Shape &s : card.major == 9 ? mfma : wmma)
    check(s, number++, replicated);
  return finish();
}
