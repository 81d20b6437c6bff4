// A pointer that is declared secret or a sink keeps that meaning only in its own thread, so each
// way of handing it to another thread is reported. A pointer that stays in its thread is not
// reported, and nor is a mere offset.
//
// DEFINE: %{check} = %t 2>&1 | FileCheck %s --implicit-check-not=untracked:
// RUN: %emulate -O0 -g %s -o %t && %run %{check}
// RUN: %emulate -O2 -g %s -o %t && %run %{check}
#include "check.h"

#define SECRET_KERNEL(name) __global__ void name(GPUTAINT_SECRET const unsigned *in, unsigned *out)

SECRET_KERNEL(through_shared_memory) {
  __shared__ const unsigned *row;
  if (threadIdx.x == 0)
    row = in + 4;
  __syncthreads();
  out[tid()] = row[threadIdx.x];
}

SECRET_KERNEL(through_a_shuffle) {
  auto own = reinterpret_cast<unsigned long long>(in + tid());
#ifdef __HIP__
  own = __shfl_xor(own, 1);
#else
  own = __shfl_xor_sync(~0u, own, 1);
#endif
  out[tid()] = *reinterpret_cast<const unsigned *>(own);
}

__device__ unsigned long long mailbox;
SECRET_KERNEL(through_an_atomic) {
  if (threadIdx.x == 0)
    atomicExch(&mailbox, reinterpret_cast<unsigned long long>(in));
  __syncthreads();
  out[tid()] = *reinterpret_cast<const unsigned *>(mailbox);
}

struct Job {
  unsigned sizes[40];
  const unsigned *data;
};
__device__ __noinline__ void describe(Job *job, const unsigned *data) { job->data = data; }
SECRET_KERNEL(inside_a_copied_structure) {
  __shared__ Job common;
  Job own{};
  describe(&own, in);
  if (threadIdx.x == 0)
    common = own;
  __syncthreads();
  out[tid()] = common.data[common.sizes[threadIdx.x]];
}

SECRET_KERNEL(stored_by_a_callee) {
  __shared__ Job common;
  if (threadIdx.x == 0)
    describe(&common, in);
  __syncthreads();
  out[tid()] = *common.data;
}

__global__ void a_sink(const unsigned *in, GPUTAINT_SINK unsigned *log) {
  __shared__ unsigned *slot;
  if (threadIdx.x == 0)
    slot = log + 1;
  __syncthreads();
  if (threadIdx.x == 1)
    *slot = in[0];
}

SECRET_KERNEL(kept_in_local_memory) {
  Job own{};
  describe(&own, in);
  out[tid()] = *own.data;
}

SECRET_KERNEL(only_an_offset_or_another_pointer) {
  __shared__ long offset;
  __shared__ unsigned *other;
  if (threadIdx.x == 0) {
    offset = (in + out[0] + 1) - in;
    other = out;
  }
  __syncthreads();
#ifdef __HIP__
  other[tid()] = in[__shfl_xor(offset, 1)];
#else
  other[tid()] = in[__shfl_xor_sync(~0u, offset, 1)];
#endif
}

// The host prints a kernel's findings when it waits for it.
#define LAUNCH(kernel)                                                                             \
  do {                                                                                             \
    Buffers buffers({word(0)});                                                                    \
    std::fputs("launching " #kernel "\n", stderr);                                                 \
    (kernel)<<<1, 32>>>(buffers.in, buffers.out);                                                  \
    MUST(GPU(DeviceSynchronize)());                                                                \
  } while (0)

int main() {
  // CHECK: launching kept_in_local_memory
  LAUNCH(kept_in_local_memory);
  // CHECK: launching only_an_offset_or_another_pointer
  LAUNCH(only_an_offset_or_another_pointer);
  // CHECK: launching through_shared_memory
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(through_shared_memory);
  // CHECK: launching through_a_shuffle
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(through_a_shuffle);
  // CHECK: launching through_an_atomic
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(through_an_atomic);
  // CHECK: launching inside_a_copied_structure
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(inside_a_copied_structure);
  // CHECK: launching stored_by_a_callee
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(stored_by_a_callee);
  // CHECK: launching a_sink
  // CHECK-NEXT: untracked: a pointer that is declared {{.*}} may pass to another thread
  LAUNCH(a_sink);
  // CHECK: 0 findings, 6 untracked places
  return finish();
}
