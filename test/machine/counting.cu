// The counts of kernels whose traffic can be worked out by hand, and their profile.
//
// TARGETS: cuda
// REQUIRES: nvdisasm
// RUN: %cxx -O2 --offload-arch=sm_90 --gputaint-mode=off %s -o %t
// RUN: %run gputaint-machine --counts --profile %t.profiles %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=PROFILE < %t.profiles/0003-loop.txt

// Each of 4 warps loads 4 sectors, and stores to 32.
// CHECK: counts spread threads=128 warps=4 {{.*}} sectors=144 distinct=144 atomics=0
extern "C" __global__ void spread(const unsigned *in, unsigned *out) {
  unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x;
  out[8 * index] = in[index];
}

// Both warps, the second of 8 lanes, reach the same sector.
// CHECK: counts contend threads=40 warps=2 {{.*}} sectors=2 distinct=1 atomics=40
extern "C" __global__ void contend(unsigned *out) { atomicExch(out + (threadIdx.x % 8), 1); }

// Each instruction of an empty kernel counts once for its warp, and once for each lane.
// CHECK: counts loop
// CHECK: counts empty threads=5 warps=1 {{.*}} instructions=2 thread_instructions=10 sectors=0
extern "C" __global__ void empty() {}

// Lane N stores N + 1 times, so the warp issues the store 32 times, for 16.5 lanes on average.
// PROFILE: counts loop threads=32
// PROFILE: 32.000 16.5 {{[0-9a-f]+}} STG.E
// PROFILE: 1.000 32.0 {{[0-9a-f]+}} STG.E
extern "C" __global__ void loop(volatile unsigned *out) {
#pragma nounroll
  for (unsigned turn = 0; turn <= threadIdx.x; ++turn)
    out[threadIdx.x] = turn;
  out[32] = 0;
}

int main() {
  unsigned *in = nullptr, *out = nullptr;
  cudaMalloc(&in, 4096);
  cudaMalloc(&out, 4096);
  spread<<<2, 64>>>(in, out);
  contend<<<1, 40>>>(out);
  loop<<<1, 32>>>(out);
  empty<<<1, 5>>>();
  return cudaDeviceSynchronize();
}
