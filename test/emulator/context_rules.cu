// Each context owns its memory, streams, events and variables.
//
// TARGETS: cuda
// RUN: %emulate -O1 --gputaint-mode=off %s -lcuda -o %t
// RUN: env GPUTAINT_EMULATOR=devices=2 %exits 0 %t | FileCheck %s
#include "rules.h"

#include <cuda.h>

__device__ unsigned variable = 5;
__global__ void step(unsigned *value) { *value += ++variable; }

static CUcontext current() {
  CUcontext context;
  MUST(cuCtxGetCurrent(&context));
  return context;
}

static CUcontext create(int device = 0) {
  CUcontext context;
  MUST(cuCtxCreate(&context, nullptr, 0, device));
  return context;
}

static bool isActive(int device) {
  unsigned flags = 0;
  int active = 0;
  MUST(cuDevicePrimaryCtxGetState(device, &flags, &active));
  return active;
}

static bool isAllocated(const void *pointer) {
  cudaPointerAttributes attributes;
  MUST(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type == cudaMemoryTypeDevice;
}

static void only_use_makes_a_context() {
  int device = -1;
  MUST(cudaGetDevice(&device));
  HOLDS(device == 0 && !current() && !isActive(0));
  MUST(cudaSetDevice(1));
  HOLDS(current() && isActive(1) && !isActive(0));
  inAnotherThread([] { MUST(cudaFree(nullptr)); });
  HOLDS(isActive(0));
  MUST(cudaDeviceReset());
  HOLDS(!isActive(1));
}

static void contexts_form_a_stack() {
  MUST(cudaSetDevice(0));
  CUcontext primary = current(), second = create(1), popped;
  CUdevice device = 0;
  MUST(cuCtxGetDevice(&device));
  HOLDS(second != primary && current() == second && device == 1);
  MUST(cuCtxPushCurrent(primary));
  MUST(cuCtxPopCurrent(&popped));
  HOLDS(popped == primary && current() == second);
  MUST(cuCtxDestroy(second));
  HOLDS(current() == primary);
  RETURNS(CUDA_ERROR_CONTEXT_IS_DESTROYED, cuCtxSetCurrent(second));
}

static void a_context_takes_only_its_own_with_it() {
  unsigned *kept = makeWord();
  step<<<1, 1>>>(kept);
  CUcontext primary = current(), second = create();
  unsigned *lost = makeWord();
  cudaStream_t stream = makeStream();
  cudaEvent_t event;
  MUST(cudaEventCreate(&event));
  step<<<1, 1>>>(lost);
  HOLDS(readWord(lost) == 6);
  MUST(cuCtxSetCurrent(primary));
  FAILS(InvalidResourceHandle, cudaEventRecord(event, nullptr));
  MUST(cuCtxDestroy(second));
  HOLDS(readWord(kept) == 6 && !isAllocated(lost));
  FAILS(InvalidResourceHandle, cudaStreamQuery(stream));
  FAILS(ContextIsDestroyed, cudaEventQuery(event));
}

// CHECK: kernel 'step({{.*}})': an argument points into the memory of another context
static void a_kernel_cannot_reach_another_context() {
  unsigned *foreign = makeWord(42);
  CUcontext second = create();
  step<<<1, 1>>>(foreign);
  FAILS(IllegalAddress, cudaDeviceSynchronize());
  MUST(cuCtxDestroy(second));
  HOLDS(readWord(foreign) == 42);
}

static void the_primary_context_is_counted() {
  CUcontext primary, again;
  MUST(cuDevicePrimaryCtxRetain(&primary, 1));
  MUST(cuDevicePrimaryCtxRetain(&again, 1));
  MUST(cuDevicePrimaryCtxRelease(1));
  HOLDS(primary == again && isActive(1));
  MUST(cuDevicePrimaryCtxRelease(1));
  HOLDS(!isActive(1));
  RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuDevicePrimaryCtxRelease(1));
  unsigned *memory = makeWord();
  MUST(cuDevicePrimaryCtxReset(0));
  HOLDS(!isAllocated(memory));
}

int main() {
  MUST(cuInit(0));
  RULE(only_use_makes_a_context);
  RULE(contexts_form_a_stack);
  RULE(a_context_takes_only_its_own_with_it);
  RULE(a_kernel_cannot_reach_another_context);
  RULE(the_primary_context_is_counted);
  return finish();
}
