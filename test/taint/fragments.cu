// Instructions that only move a matrix move the taint of each byte with it, in every layout.
// A secret byte has its top bit set, so the values show where the taint must be.
//
// TARGETS: cuda
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked > %t.out
// RUN: grep -c 'PASS blocked' %t.out | grep -x 5
#include "check.h"

#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

#define SHARED(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))

// The distance between the rows of a matrix in memory, in bytes.
constexpr unsigned kPitch = 128;

template <typename Use, int M, int N, int K, typename Element, typename Order,
          typename Stored = Element>
KERNEL(loadFactor) {
  fragment<Use, M, N, K, Element, Order> part;
  load_matrix_sync(part, reinterpret_cast<const Stored *>(in), kPitch / sizeof(Stored));
  memcpy(out + 8 * tid(), &part, sizeof part);
}

template <int M, int N, int K, typename Element, layout_t Order> KERNEL(loadSum) {
  fragment<accumulator, M, N, K, Element> part;
  load_matrix_sync(part, reinterpret_cast<const Element *>(in), kPitch / sizeof(Element), Order);
  memcpy(out + 8 * tid(), &part, sizeof part);
}

template <int M, int N, int K, typename Element, layout_t Order> KERNEL(storeSum) {
  fragment<accumulator, M, N, K, Element> part;
  memcpy(static_cast<void *>(&part), in + 8 * tid(), sizeof part);
  store_matrix_sync(reinterpret_cast<Element *>(out), part, kPitch / sizeof(Element), Order);
}

#define STORE(form, registers)                                                                     \
  asm volatile("stmatrix.sync.aligned.m8n8." form ".shared.b16 [%4], " registers ";" ::"r"(r[0]),  \
               "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(row)                                           \
               : "memory")

template <unsigned Matrices, bool Transposed> KERNEL(storeRows) {
  __shared__ __align__(16) unsigned tile[128];
  for (unsigned i = tid(); i < 128; i += 32)
    tile[i] = in[128 + i];
  __syncwarp();
  // The rows come in reverse, and a lane without one gives a wild address.
  unsigned row =
      tid() < 8 * Matrices ? __cvta_generic_to_shared(tile + 4 * (31 - tid())) : 0x7fff0000;
  const unsigned *r = in + 4 * tid();
  // NOLINTBEGIN(bugprone-branch-clone): it does not read the assembly.
  if constexpr (Matrices == 1)
    STORE("x1.trans", "{%0}");
  else if constexpr (Matrices == 2)
    STORE("x2", "{%1, %0}");
  else if constexpr (Transposed)
    STORE("x4.trans", "{%0, %1, %2, %3}");
  else
    STORE("x4", "{%0, %1, %2, %3}");
  // NOLINTEND(bugprone-branch-clone)
  __syncwarp();
  for (unsigned i = tid(); i < 128; i += 32)
    out[i] = tile[i];
}

// Each lane copies another number of bytes over old data. With none, its source is null.
template <unsigned Size> KERNEL(copyPart) {
  __shared__ __align__(16) unsigned tile[128];
  unsigned *own = tile + 4 * tid(), valid = tid() % (Size + 1);
  for (unsigned i = 0; i < 4; ++i)
    own[i] = in[128 + 4 * tid() + i];
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3; cp.async.wait_all;" ::SHARED(own),
               "l"(valid ? in + 4 * tid() : nullptr), "n"(Size), "r"(valid)
               : "memory");
  for (unsigned i = 0; i < 4; ++i)
    out[4 * tid() + i] = own[i];
}

using Kernel = void (*)(const unsigned *, unsigned *);
using Bytes = std::vector<unsigned char>;
constexpr unsigned char kSecretBit = 0x80;

static Bytes fetch(unsigned *from) {
  Bytes result(kBytes);
  gputaint_declassify(from, kBytes);
  MUST(cudaMemcpy(result.data(), from, kBytes, cudaMemcpyDeviceToHost));
  return result;
}

static void check(const char *name, Kernel kernel, bool blocked = false) {
  Buffers b({});
  Bytes input(kBytes);
  uint32_t state = 1;
  for (unsigned char &byte : input)
    byte = (state = state * 1664525 + 1013904223) >> 24 | 1;
  MUST(cudaMemcpy(b.in, input.data(), kBytes, cudaMemcpyHostToDevice));
  markDecoys(b.in, kBytes);
  for (size_t i = 0; i < kBytes; ++i)
    if (input[i] & kSecretBit)
      gputaint_mark(reinterpret_cast<char *>(b.in) + i, 1, "input");

  kernel<<<1, 32>>>(b.in, b.out);
  Bytes taint = taintOf(b.out);
  Bytes moved = fetch(b.out);
  size_t secrets = 0, wrong = 0;
  for (size_t i = 0; i < kBytes; ++i) {
    bool secret = moved[i] & kSecretBit;
    secrets += secret;
    wrong += secret != (taint[i] != 0);
    moved[i] = secret ? 0 : moved[i];
  }
  expect(name, secrets != 0 && wrong == 0);
  if (!blocked)
    return;

  // Exactly the secret bytes now arrive as zeros.
  gputaint_forbid(b.out, kBytes);
  kernel<<<1, 32>>>(b.in, b.out);
  expect("blocked", taintIs(b.out, {}) && fetch(b.out) == moved);
}

#define CHECK_MOVES(...) check(#__VA_ARGS__, __VA_ARGS__)
#define CHECK_STORE(...) check(#__VA_ARGS__, __VA_ARGS__, argc > 1)

int main(int argc, char ** /*argv*/) {
  CHECK_MOVES(loadFactor<matrix_a, 16, 16, 16, half, row_major>);
  CHECK_MOVES(loadFactor<matrix_a, 32, 8, 16, half, col_major>);
  CHECK_MOVES(loadFactor<matrix_b, 32, 8, 16, half, row_major>);
  CHECK_MOVES(loadFactor<matrix_b, 8, 32, 16, __nv_bfloat16, col_major>);
  CHECK_MOVES(loadFactor<matrix_a, 8, 32, 16, signed char, col_major>);
  CHECK_MOVES(loadFactor<matrix_b, 16, 16, 16, signed char, row_major>);
  CHECK_MOVES(loadFactor<matrix_a, 16, 16, 8, precision::tf32, row_major, float>);
  CHECK_MOVES(loadFactor<matrix_b, 16, 16, 8, precision::tf32, row_major, float>);
  CHECK_MOVES(loadFactor<matrix_a, 8, 8, 4, double, col_major>);
  CHECK_MOVES(loadSum<16, 16, 16, float, mem_col_major>);
  CHECK_MOVES(loadSum<8, 32, 16, half, mem_row_major>);
  CHECK_STORE(storeSum<16, 16, 16, float, mem_row_major>);
  CHECK_STORE(storeSum<32, 8, 16, int, mem_col_major>);
  CHECK_STORE(storeSum<16, 16, 16, half, mem_row_major>);
  CHECK_STORE(storeSum<8, 32, 16, half, mem_col_major>);
  CHECK_STORE(storeSum<8, 8, 4, double, mem_col_major>);
  CHECK_MOVES(storeRows<1, true>);
  CHECK_MOVES(storeRows<2, false>);
  CHECK_MOVES(storeRows<4, false>);
  CHECK_MOVES(storeRows<4, true>);
  CHECK_MOVES(copyPart<4>);
  CHECK_MOVES(copyPart<8>);
  CHECK_MOVES(copyPart<16>);
  return finish();
}
