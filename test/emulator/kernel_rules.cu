// Checks the vendors' rules on when a kernel is loaded, its handles, and how much stack it gets.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-mode=off %s %S/Inputs/service_module.cu -o %t
// RUN: %exits 0 %t | FileCheck %s
// RUN: env CUDA_MODULE_LOADING=EAGER %run %t
// RUN: env GPUTAINT_EMULATOR=missing_image=1 %run %t missing
#include "rules.h"

__device__ unsigned variable;
template <int> __global__ void step(unsigned *value) { *value += 1; }

GPU(Error_t) launchService();

static void the_first_use_of_a_kernel_waits() {
  GPU(Stream_t) busy = makeStream(), own = makeStream();
  unsigned *counter = makeWord();
  GPU(FuncAttributes) attributes;
  auto launch = [&] { step<1><<<1, 1, 0, own>>>(counter); };
  auto query = [&] {
    MUST(GPU(FuncGetAttributes)(&attributes, reinterpret_cast<void *>(step<2>)));
  };
  if (BY_VENDOR(!std::getenv("CUDA_MODULE_LOADING"), false))
    HOLDS(waitsFor(busy, launch) && waitsFor(busy, query));
  HOLDS(overtakes(busy, launch) && overtakes(busy, query));
  HOLDS(overtakes(busy, [&] { step<3><<<1, 1, 0, busy>>>(counter); }));
  HOLDS(overtakes(busy, [&] { step<2><<<1, 1, 0, own>>>(counter); }));
}

#ifndef __HIP__
// nvcc 13 makes these calls for `<<<...>>>`.
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t *, const void *);
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t);

static void handles_are_opaque() {
  const void *stub = reinterpret_cast<void *>(step<1>);
  cudaKernel_t kernel, same;
  cudaFunction_t function;
  MUST(__cudaGetKernel(&kernel, stub));
  MUST(cudaGetKernel(&same, stub));
  MUST(cudaGetFuncBySymbol(&function, stub));
  HOLDS(kernel == same && kernel != stub && function != stub);
  unsigned *counter = makeWord();
  void *arguments[] = {static_cast<void *>(&counter)};
  MUST(__cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
  MUST(cudaLaunchKernel(static_cast<void *>(function), 1, 1, arguments, 0, nullptr));
  HOLDS(readWord(counter) == 2);
  FAILS(InvalidDeviceFunction, cudaGetKernel(&same, counter));
}

__global__ void identify(unsigned *out) {
  unsigned long long grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  *out = grid;
}

static void replays_share_a_grid_identifier() {
  cudaStream_t stream = makeStream(cudaStreamDefault);
  unsigned *out = makeWord(), seen[4];
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  identify<<<1, 1, 0, stream>>>(out);
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  for (int round = 0; round < 4; ++round) {
    if (round % 2)
      MUST(cudaGraphLaunch(exec, stream));
    else
      identify<<<1, 1>>>(out);
    seen[round] = readWord(out);
  }
  HOLDS(seen[1] == seen[3] && seen[0] != seen[2] && seen[1] != seen[2]);
}
#endif

__device__ __attribute__((noinline)) unsigned walk(const unsigned *in, unsigned depth) {
  return depth == 0 ? 0 : (3 * walk(in, depth - 1)) ^ *in;
}
__global__ void recurse(unsigned *word, unsigned depth) { *word = walk(word, depth); }

#ifdef __HIP__ // The oldest headers lack it.
extern "C" hipError_t hipDeviceSetLimit(hipLimit_t, size_t);
#endif

// CHECK: kernel 'recurse({{.*}} overflowed its stack of 1024 bytes
static void recursion_has_to_fit_the_stack_limit() {
  auto descend = [](unsigned depth) {
    recurse<<<1, 1>>>(makeWord(), depth);
    return GPU(DeviceSynchronize)();
  };
  // The oldest HIP headers have no name for this limit.
  MUST(GPU(DeviceSetLimit)(BY_VENDOR(cudaLimitStackSize, hipLimit_t(0)), 16 << 10));
  MUST(descend(200));
  MUST(GPU(DeviceReset)());
  MUST(descend(8));
  RETURNS(BY_VENDOR(cudaErrorHardwareStackError, hipErrorIllegalAddress), descend(200));
}

static void a_missing_image_is_an_error() {
  constexpr int kNoImage = 209;
  GPU(FuncAttributes) attributes;
  void *address;
  step<1><<<1, 1>>>(makeWord());
  RETURNS(kNoImage, GPU(GetLastError)());
  RETURNS(kNoImage, GPU(FuncGetAttributes)(&attributes, reinterpret_cast<void *>(step<1>)));
  RETURNS(kNoImage, GPU(GetSymbolAddress)(&address, variable));
  MUST(launchService());
}

int main(int argc, char ** /*argv*/) {
  if (argc > 1) {
    RULE(a_missing_image_is_an_error);
    return finish();
  }
  RULE(the_first_use_of_a_kernel_waits);
#ifndef __HIP__
  RULE(handles_are_opaque);
  RULE(replays_share_a_grid_identifier);
#endif
  RULE(recursion_has_to_fit_the_stack_limit);
  return finish();
}
