// Some instructions read their registers long after they are issued, as matrix products and some
// stores do. If a kernel ends in one, its wipe waits for it.
//
// TARGETS: cuda
// RUN: %cxx -O3 --gputaint-mode=erase --gputaint-wipe=patch --offload-arch=sm_90,sm_100,sm_120 %s -c -o %t 2>&1 | count 0
// RUN: gputaint verify --release %t | grep '^15 of 15'

__global__ void product(const unsigned *in) {
  float a = 0, b = 0, c = 0, d = 0;
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
               " {%0, %1, %2, %3};"
               : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
               : "r"(in[0]), "r"(in[1]), "r"(in[threadIdx.x]));
  asm volatile("{ .reg .pred p; setp.eq.f32 p, %0, %1; @p trap; }" ::"f"(a + b), "f"(c + d));
}

__global__ void surface(cudaSurfaceObject_t image, const unsigned *in) {
  asm volatile("sust.b.1d.b32.trap [%0, {%1}], {%2};" ::"l"(image), "r"(4 * threadIdx.x),
               "r"(in[threadIdx.x]));
}

__device__ unsigned sharedAddress(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void matrix_store(const unsigned *in) {
  __shared__ uint4 rows[8];
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(
                   sharedAddress(rows + (threadIdx.x % 8))),
               "r"(in[threadIdx.x]));
}

__global__ void bulk_copy(unsigned *out) {
  __shared__ uint4 rows[8];
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(out),
               "r"(sharedAddress(rows)));
}

__global__ void store_in_cluster(const unsigned *in) {
  __shared__ unsigned long long cells[2];
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(
          sharedAddress(cells)),
      "r"(in[threadIdx.x]), "r"(sharedAddress(cells + 1)));
}
