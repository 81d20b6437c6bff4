// A secret element of a factor taints its own row or column of the product, and no other.
//
// TARGETS: cuda
// RUN: %emulate -O1 --gputaint-mode=off %s -o %t && %exits 1 %t > %t.out
// RUN: grep -c 'PASS values' %t.out | grep -x 32
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %cxx -O2 --offload-arch=sm_80 -Rpass-missed=gputaint -c %s -o %t.o 2>&1 | count 0
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked | grep 'PASS blocked'
#include "check.h"

#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

// A is row-major, B column-major, and C row-major.
template <int M, int N, int K, typename In, typename Out>
__global__ void viaWmma(const In *a, const In *b, Out *c) {
  wmma::fragment<wmma::matrix_a, M, N, K, In, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, N, K, In, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, N, K, Out> sum;
  wmma::load_matrix_sync(left, a, K);
  wmma::load_matrix_sync(right, b, K);
  wmma::load_matrix_sync(sum, c, N, wmma::mem_row_major);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, N, wmma::mem_row_major);
}

// Two chains of three products, with their left factors in common.
__global__ void chained(const half *a, const half *b, float *c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2];
  for (int tile = 0; tile < 2; ++tile)
    wmma::load_matrix_sync(sums[tile], c + 16 * tile, 32, wmma::mem_row_major);
  for (int step = 0; step < 48; step += 16) {
    wmma::load_matrix_sync(left, a + step, 48);
    for (int tile = 0; tile < 2; ++tile) {
      wmma::load_matrix_sync(right, b + 16 * 48 * tile + step, 48);
      wmma::mma_sync(sums[tile], left, right, sums[tile]);
    }
  }
  for (int tile = 0; tile < 2; ++tile)
    wmma::store_matrix_sync(c + 16 * tile, sums[tile], 32, wmma::mem_row_major);
}

// A chain whose factors are rounded on the way.
__global__ void rounded(const float *a, const float *b, float *c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 8, float> sum;
  wmma::load_matrix_sync(sum, c, 16, wmma::mem_row_major);
  for (int step = 0; step < 24; step += 8) {
    wmma::load_matrix_sync(left, a + step, 24);
    wmma::load_matrix_sync(right, b + step, 24);
    for (int i = 0; i < 4; ++i) {
      left.x[i] = wmma::__float_to_tf32(left.x[i]);
      right.x[i] = wmma::__float_to_tf32(right.x[i]);
    }
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

// The first, as the transpose of the transposes' product.
__global__ void transposed(const half *a, const half *b, half *c) {
  __shared__ __align__(32) half turned[256];
  for (unsigned i = tid(); i < 256; i += 32)
    turned[i] = b[i % 16 * 16 + i / 16];
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::col_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, half> sum;
  wmma::load_matrix_sync(left, turned, 16);
  wmma::load_matrix_sync(right, a, 16);
  wmma::load_matrix_sync(sum, c, 16, wmma::mem_col_major);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_col_major);
}

// B is loaded transposed, and turned back.
__global__ void viaMma(const half *a, const half *b, float *c) {
  __shared__ __align__(16) half tile[24 * 16];
  for (unsigned i = tid(); i < 24 * 16; i += 32)
    tile[i] = i < 256 ? a[i] : b[i - 256];
  __syncwarp();
  unsigned left[4], right[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
               : "l"(tile + tid() % 16 * 16 + tid() / 16 * 8));
  asm volatile(
      "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
      : "=r"(right[0]), "=r"(right[1])
      : "r"(unsigned(__cvta_generic_to_shared(tile + 256 + tid() % 8 * 16 + (tid() & 8)))));
  for (unsigned &part : right)
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(part));
  float *own = c + tid() * 2;
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
      "%9},"
      "{%0, %1, %2, %3};"
      : "+f"(own[0]), "+f"(own[1]), "+f"(own[64]), "+f"(own[65])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
}

template <typename In, typename Out>
static void check(void (*kernel)(const In *, const In *, Out *), int m, int n, int k,
                  bool blocked = false) {
  std::vector<In> factors(size_t(m + n) * k);
  for (size_t i = 0; i < factors.size(); ++i)
    factors[i] = In(int(i * 7 % 11) - 5);
  const int row = m - 3, column = n - 5;
  for (int secret = 0; secret < 4; ++secret) {
    std::vector<Out> result(m * n, Out(1));
    const size_t size = result.size() * sizeof(Out);
    In *in;
    Out *out;
    MUST(cudaMalloc(&in, factors.size() * sizeof(In)));
    MUST(cudaMalloc(&out, size));
    MUST(cudaMemcpy(in, factors.data(), factors.size() * sizeof(In), cudaMemcpyHostToDevice));
    MUST(cudaMemcpy(out, result.data(), size, cudaMemcpyHostToDevice));
    const void *places[] = {in + row * k + k - 1, in + (m + column) * k + 1,
                            out + row * n + column};
    markDecoys(in, factors.size() * sizeof(In));
    if (secret < 3)
      gputaint_mark(places[secret], 1, "element");
    if (blocked)
      gputaint_forbid(out, size);
    kernel<<<1, 32>>>(in, in + m * k, out);

    Ranges tainted;
    for (int i = 0; i < m * n; ++i)
      if (secret < 3 && (secret == 1 || i / n == row) && (secret == 0 || i % n == column))
        tainted.push_back({i * sizeof(Out), (i + 1) * sizeof(Out)});
    expect("taint", taintIs(out, blocked ? Ranges() : tainted, size));
    gputaint_allow(result.data(), size);
    MUST(cudaMemcpy(result.data(), out, size, cudaMemcpyDeviceToHost));
    gputaint_declassify(result.data(), size);
    bool right = true;
    for (int i = 0; i < m * n; ++i) {
      double sum = 1;
      for (int step = 0; step < k; ++step)
        sum += double(factors[i / n * k + step]) * double(factors[(m + i % n) * k + step]);
      right &= double(result[i]) == (blocked && i / n == row ? 0 : sum);
    }
    expect(blocked ? "blocked" : "values", right);
    if (blocked)
      return;
  }
}

int main(int argc, char ** /*argv*/) {
  check(viaWmma<16, 16, 16, half, float>, 16, 16, 16, argc > 1);
  check(viaWmma<32, 8, 16, half, half>, 32, 8, 16);
  check(viaWmma<8, 32, 16, signed char, int>, 8, 32, 16);
  check(viaWmma<8, 8, 4, double, double>, 8, 8, 4);
  check(chained, 16, 32, 48);
  check(rounded, 16, 16, 24);
  check(transposed, 16, 16, 16);
  check(viaMma, 16, 8, 16);
  return finish();
}
