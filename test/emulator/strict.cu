// The emulator fails where a GPU would, and never makes a value up.
//
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t
// RUN: %exits 0 %t | FileCheck %s
// RUN: %exits 139 %t dereference-on-host
// RUN: env GPUTAINT_EMULATOR=cores=2 %exits 2 %t | FileCheck %s --check-prefix=OPTION
// OPTION: GPUTAINT_EMULATOR: unknown option 'cores'; the options are processors,
#include "check.h"

#include <cassert>

KERNEL(null_store) { *(out - reinterpret_cast<size_t>(in) / 4 - 1024) = 1; }
KERNEL(misaligned) {
  out[0] = *reinterpret_cast<const unsigned *>(reinterpret_cast<const char *>(in) + 2);
}
KERNEL(failed_assertion) { assert(in[tid()] != 10 && out); }
KERNEL(trap) { out[0] = in[0], __builtin_trap(); }

KERNEL(deadlock) {
  asm volatile("barrier.sync %0;" ::"r"(threadIdx.x + 1));
  out[0] = in[0];
}

__device__ __attribute__((noinline)) unsigned descend(const unsigned *in, unsigned depth) {
  return depth == in[0] << 20 ? 0 : descend(in, depth + 1) / in[1] + depth;
}
KERNEL(runaway_recursion) { out[0] = descend(in, 0); }

KERNEL(unknown_instruction) { asm("fns.b32 %0, %1, 0, 1;" : "=r"(out[0]) : "r"(in[0])); }
KERNEL(unknown_modifier) { asm("prmt.b32.f4e %0, %1, 0, 1;" : "=r"(out[0]) : "r"(in[0])); }
__global__ void __launch_bounds__(64) bounded(const unsigned *in, unsigned *out) { out[0] = in[0]; }

static void launch(void (*kernel)(const unsigned *, unsigned *), dim3 block = 2,
                   size_t shared = 0) {
  auto *b = new Buffers({});
  kernel<<<1, block, shared>>>(b->in, b->out);
  cudaError_t atLaunch = cudaGetLastError(), later = cudaDeviceSynchronize();
  std::printf("%s, then %s\n", cudaGetErrorName(atLaunch), cudaGetErrorName(later));
  MUST(cudaFree(nullptr) != later);
  MUST(cudaDeviceReset());
}

static void finishesLate() {
  Buffers b({});
  cudaStream_t stream = nullptr;
  unsigned *pinned = nullptr;
  MUST(cudaMallocHost(&pinned, 4));
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  // Held up by the host, a copy cannot have happened, however slow the machine.
  static volatile bool open = false;
  MUST(cudaLaunchHostFunc(
      stream,
      [](void *) {
        while (!open) {
        }
      },
      nullptr));
  *pinned = 0;
  MUST(cudaMemcpyAsync(pinned, b.in, 4, cudaMemcpyDeviceToHost, stream));
  MUST(cudaStreamSynchronize(nullptr));
  std::printf("before: %u, %s\n", *pinned, cudaGetErrorName(cudaStreamQuery(stream)));
  open = true;
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
  }
  std::printf("after: %u\n", *pinned);
}

int main(int argc, char ** /*argv*/) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (argc > 1)
    return static_cast<int>(*Buffers({}).in);
  // CHECK: kernel 'null_store({{.*}})': thread (0,0,0) of block (0,0,0) accessed an invalid
  // CHECK-NEXT: cudaSuccess, then cudaErrorIllegalAddress
  launch(null_store);
  // CHECK: cudaSuccess, then cudaErrorIllegalAddress
  launch(misaligned);
  // CHECK: thread (1,0,0) {{.*}} failed assertion `in[tid()] != 10 && out` at {{.*}}strict.cu
  // CHECK-NEXT: cudaSuccess, then cudaErrorAssert
  launch(failed_assertion);
  // CHECK: cudaSuccess, then cudaErrorLaunchFailure
  launch(trap);
  // CHECK: kernel 'deadlock({{.*}})': {{.*}} barrier or warp collective that cannot complete
  launch(deadlock);
  // CHECK: overflowed its stack
  launch(runaway_recursion);
  // CHECK: cannot run kernel 'unknown_instruction({{.*}})': unsupported PTX instruction 'fns.b32'
  // CHECK-NEXT: cudaErrorNotSupported, then cudaSuccess
  launch(unknown_instruction);
  // CHECK: unsupported PTX instruction 'prmt.b32.f4e'
  launch(unknown_modifier);
  // CHECK: cudaErrorInvalidConfiguration, then cudaSuccess
  launch(bounded, {32, 33});
  // CHECK-NEXT: cudaErrorInvalidValue, then cudaSuccess
  launch(bounded, 65);
  // CHECK-NEXT: cudaErrorInvalidValue, then cudaSuccess
  launch(bounded, 64, (48 * 1024) + 1);
  // CHECK-NEXT: cudaSuccess, then cudaSuccess
  launch(bounded, 64, size_t(48) * 1024);
  // CHECK-NEXT: before: 0, cudaErrorNotReady
  // CHECK-NEXT: after: 3
  finishesLate();
}
