// The calls whose names, parameters or structures differ between CUDA 12 and 13.
// test/build/cuda12.test builds this with CUDA 12.
//
// TARGETS: cuda
// RUN: %emulate -O1 %s -lcuda -o %t && %exits 0 %t | FileCheck %s --implicit-check-not=gputaint:
// CHECK: DONE
#include "check.h"

#include <cuda.h>

#include <cstring>

#if CUDART_VERSION < 13000
#define IN_13(...)
#else
#define IN_13(...) __VA_ARGS__,
#endif

// Shows whether a call writes past the end of a structure.
template <typename T> struct Fenced {
  Fenced() { std::memset(this, 0xee, sizeof *this); }
  bool isIntact() const {
    const Fenced fresh;
    return std::memcmp(fence, fresh.fence, sizeof fence) == 0;
  }
  T value;
  char fence[128];
};

static void structures() {
  int version = 0;
  MUST(cudaRuntimeGetVersion(&version));
  expect("version", version / 1000 == CUDART_VERSION / 1000);

  Fenced<cudaDeviceProp> card;
  MUST(cudaGetDeviceProperties(&card.value, 0));
  const cudaDeviceProp &p = card.value;
  expect("properties", card.isIntact() && p.major == 9 && p.minor == 0 && p.warpSize == 32 &&
                           p.multiProcessorCount == processorCount() && p.integrated == 0 &&
                           p.sharedMemPerBlockOptin == kMostDynamicShared &&
                           p.maxThreadsPerMultiProcessor == 2048 && p.memoryPoolsSupported == 1);
#if CUDART_VERSION < 13000
  expect("dropped_property", p.clockRate == deviceAttribute(cudaDevAttrClockRate));
#endif
  char bus[16];
  MUST(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  expect("bus", std::strcmp(bus, "0000:01:00.0") == 0 && p.pciBusID == 1);

  Buffers b({});
  Fenced<cudaPointerAttributes> pointer;
  MUST(cudaPointerGetAttributes(&pointer.value, b.in));
  expect("pointer", pointer.isIntact() && pointer.value.type == cudaMemoryTypeDevice &&
                        pointer.value.devicePointer == b.in && !pointer.value.hostPointer);
}

// The second copy reads what the first wrote, so its taint is right only if the runtime has
// found the edge, and has put its own node on it.
static void edges() {
  Buffers b({word(1)});
  cudaGraph_t graph;
  cudaGraphNode_t first, second, found = nullptr;
  MUST(cudaGraphCreate(&graph, 0));
  const auto kind = cudaMemcpyDeviceToDevice;
  MUST(cudaGraphAddMemcpyNode1D(&second, graph, nullptr, 0, b.out + 10, b.out, 8, kind));
  MUST(cudaGraphAddMemcpyNode1D(&first, graph, nullptr, 0, b.out, b.in, 8, kind));
  MUST(cudaGraphAddDependencies(graph, &first, &second, IN_13(nullptr) 1));
  size_t count = 1;
  MUST(cudaGraphNodeGetDependencies(second, &found, IN_13(nullptr) & count));
  expect("dependencies", count == 1 && found == first);
  MUST(cudaGraphNodeGetDependentNodes(first, &found, IN_13(nullptr) & count));
  expect("dependents", count == 1 && found == second);
  cudaGraphExec_t exec;
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  MUST(cudaGraphLaunch(exec, nullptr));
  b.check("edges", {word(1), word(11)});
}

static void captureInfo() {
  Buffers b({word(1)});
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMemsetAsync(b.out, 0, 4, stream));
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t *last = nullptr;
  size_t count = 0;
  MUST(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, IN_13(nullptr) & count));
  expect("capture", status == cudaStreamCaptureStatusActive && count == 1 && last);
  cudaGraph_t graph;
  MUST(cudaStreamEndCapture(stream, &graph));
}

static void hints() {
  int *managed = nullptr;
  MUST(cudaMallocManaged(&managed, 64));
#if CUDART_VERSION < 13000
  MUST(cudaMemPrefetchAsync(managed, 64, 0));
  MUST(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, 0));
  MUST(cuMemPrefetchAsync(CUdeviceptr(managed), 64, 0, nullptr));
#else
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  MUST(cudaMemPrefetchAsync(managed, 64, device, 0));
  MUST(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, device));
  MUST(cuMemPrefetchAsync(CUdeviceptr(managed), 64, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, 0, nullptr));
#endif
  MUST(cudaFree(managed));
}

static void context() {
  CUcontext own = nullptr, current = nullptr;
  MUST(cuCtxCreate(&own, IN_13(nullptr) 0, 0));
  MUST(cuCtxGetCurrent(&current));
  expect("context", own && own == current);
  size_t unused = 0, total = 0;
  MUST(cuMemGetInfo(&unused, &total));
  expect("memory", unused > 0 && unused <= total);
  MUST(cuCtxDestroy(own));
}

// The runtime has to see a reset under its old name, or the secret would outlive its memory.
static void reset() {
  void *key = nullptr;
  MUST(cudaMalloc(&key, 64));
  MUST(cudaMemset(key, 1, 64));
  gputaint_mark(key, 64, "key");
#if CUDART_VERSION < 13000
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  MUST(cudaThreadSynchronize());
  MUST(cudaThreadExit());
#else
  MUST(cudaDeviceReset());
#endif
}

int main() {
  structures();
  edges();
  captureInfo();
  hints();
  context();
  reset();
  return finish();
}
