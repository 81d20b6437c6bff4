// Checks that the emulator fails where a GPU would, and never makes up a value it cannot know.
//
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t
// RUN: %exits 0 %t | FileCheck %s --check-prefixes=CHECK,%VENDOR -DAPI=%vendor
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

#ifdef __HIP__
KERNEL(absent_lane) {
  if (tid() != 0)
    out[0] = __builtin_amdgcn_readlane(in[tid()], 0);
}
KERNEL(unknown_instruction) { asm("v_not_b32 %0, %1" : "=v"(out[0]) : "v"(in[0])); }
KERNEL(unknown_intrinsic) { out[0] = __builtin_amdgcn_lerp(in[0], in[1], in[2]); }
#else
KERNEL(unknown_instruction) { asm("fns.b32 %0, %1, 0, 1;" : "=r"(out[0]) : "r"(in[0])); }
KERNEL(unknown_modifier) { asm("prmt.b32.f4e %0, %1, 0, 1;" : "=r"(out[0]) : "r"(in[0])); }
KERNEL(deadlock) {
  asm volatile("barrier.sync %0;" ::"r"(threadIdx.x + 1));
  out[0] = in[0];
}
#endif

__device__ __attribute__((noinline)) unsigned descend(const unsigned *in, unsigned depth) {
  return depth == in[0] << 20 ? 0 : descend(in, depth + 1) / in[1] + depth;
}
KERNEL(runaway_recursion) { out[0] = descend(in, 0); }

__global__ void __launch_bounds__(64) bounded(const unsigned *in, unsigned *out) { out[0] = in[0]; }

static void launch(void (*kernel)(const unsigned *, unsigned *), dim3 block = 2,
                   size_t shared = 0) {
  auto *b = new Buffers({});
  kernel<<<1, block, shared>>>(b->in, b->out);
  GPU(Error_t) atLaunch = GPU(GetLastError)(), later = GPU(DeviceSynchronize)();
  std::printf("%s, then %s\n", GPU(GetErrorName)(atLaunch), GPU(GetErrorName)(later));
  MUST(GPU(Free)(nullptr) != later);
  MUST(GPU(DeviceReset)());
}

#ifdef __HIP__ // The oldest headers lack it.
extern "C" hipError_t hipLaunchHostFunc(hipStream_t, void (*)(void *), void *);
#endif

static void finishesLate() {
  Buffers b({});
  GPU(Stream_t) stream = nullptr;
  unsigned *pinned = nullptr;
  MUST(allocatePinned(&pinned, 4));
  MUST(GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)));
  // Held up by the host, a copy cannot have happened, however slow the machine.
  static volatile bool open = false;
  MUST(GPU(LaunchHostFunc)(
      stream,
      [](void *) {
        while (!open) {
        }
      },
      nullptr));
  *pinned = 0;
  MUST(GPU(MemcpyAsync)(pinned, b.in, 4, GPU(MemcpyDeviceToHost), stream));
  MUST(GPU(StreamSynchronize)(nullptr));
  std::printf("before: %u, %s\n", *pinned, GPU(GetErrorName)(GPU(StreamQuery)(stream)));
  open = true;
  while (GPU(StreamQuery)(stream) == GPU(ErrorNotReady)) {
  }
  std::printf("after: %u\n", *pinned);
}

int main(int argc, char ** /*argv*/) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (argc > 1)
    return static_cast<int>(*Buffers({}).in);
  // CHECK: kernel 'null_store({{.*}})': thread (0,0,0) of block (0,0,0) accessed an invalid
  // CHECK-NEXT: [[API]]Success, then [[API]]ErrorIllegalAddress
  launch(null_store);
  // CHECK: [[API]]Success, then [[API]]ErrorIllegalAddress
  launch(misaligned);
  // CHECK: thread (1,0,0) {{.*}} failed assertion `in[tid()] != 10 && out` at {{.*}}strict.cu
  // CHECK-NEXT: [[API]]Success, then [[API]]ErrorAssert
  launch(failed_assertion);
  // CHECK: [[API]]Success, then [[API]]ErrorLaunchFailure
  launch(trap);
  // CHECK: overflowed its stack
  launch(runaway_recursion);
  // CUDA: cannot run kernel 'unknown_instruction({{.*}})': unsupported PTX instruction 'fns.b32'
  // HIP: cannot run kernel 'unknown_instruction({{.*}})': unsupported inline assembly 'v_not_b32'
  // CHECK-NEXT: [[API]]ErrorNotSupported, then [[API]]Success
  launch(unknown_instruction);
#ifdef __HIP__
  // HIP: unsupported intrinsic 'llvm.amdgcn.lerp'
  launch(unknown_intrinsic);
  // HIP: thread (1,0,0) {{.*}} needs a lane of its wave that is not active
  launch(absent_lane);
#else
  // CUDA: unsupported PTX instruction 'prmt.b32.f4e'
  launch(unknown_modifier);
  // CUDA: kernel 'deadlock({{.*}})': {{.*}} barrier or warp collective that cannot complete
  launch(deadlock);
#endif
  // CHECK: [[API]]ErrorInvalidConfiguration, then [[API]]Success
  launch(bounded, {32, 33});
  // CHECK-NEXT: [[API]]ErrorInvalidValue, then [[API]]Success
  launch(bounded, 65);
  // CHECK-NEXT: [[API]]ErrorInvalidValue, then [[API]]Success
  launch(bounded, 64, kMostStaticShared + 1);
  // CHECK-NEXT: [[API]]Success, then [[API]]Success
  launch(bounded, 64, kMostStaticShared);
  // CHECK-NEXT: before: 0, [[API]]ErrorNotReady
  // CHECK-NEXT: after: 3
  finishesLate();
}
