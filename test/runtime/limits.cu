// Instrumentation keeps a launch valid that is at the device's limits, and does not make one valid
// that is beyond them.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

constexpr unsigned kTile = 4096;

KERNEL(tiled) {
  __shared__ unsigned tile[kTile / 4];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[1023 - threadIdx.x];
}

int main() {
  Buffers b({word(1)});
  // Some programs ask for memory that they never name, to keep blocks apart.
  tiled<<<1, 1024, kMostStaticShared - kTile>>>(b.in, b.out);
  b.check("default_limit", {word(1022)});
  tiled<<<1, 1024, kMostStaticShared - kTile + 64>>>(b.in, b.out);
  expect("beyond", GPU(GetLastError)() != GPU(Success));
  MUST(GPU(FuncSetAttribute)(reinterpret_cast<const void *>(tiled),
                             GPU(FuncAttributeMaxDynamicSharedMemorySize),
                             kMostDynamicShared - kTile));
  tiled<<<1, 1024, kMostDynamicShared - kTile>>>(b.in, b.out);
  b.check("raised_limit", {word(1022)});

  void *arguments[] = {static_cast<void *>(&b.in), static_cast<void *>(&b.out)};
  GPU(KernelNodeParams) kernel{};
  kernel.func = reinterpret_cast<void *>(tiled);
  kernel.gridDim = 1;
  kernel.blockDim = 1024;
  kernel.sharedMemBytes = kMostDynamicShared - kTile;
  kernel.kernelParams = arguments;
  MUST(GPU(Memset)(b.out, 0, kBytes));
  GPU(Graph_t) graph;
  GPU(GraphNode_t) node;
  GPU(GraphExec_t) instance;
  MUST(GPU(GraphCreate)(&graph, 0));
  MUST(GPU(GraphAddKernelNode)(&node, graph, nullptr, 0, &kernel));
  MUST(GPU(GraphInstantiateWithFlags)(&instance, graph, 0));
  MUST(GPU(GraphLaunch)(instance, nullptr));
  b.check("graph_node", {word(1022)});
  return finish();
}
