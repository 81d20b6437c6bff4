// With AddressSanitizer on the host, only the program's own mistakes are reported. What a GPU or
// its driver would hold until the exit is no leak.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 -Xarch_host -fsanitize=address %s -o %t
// RUN: %exits 0 %t | FileCheck %s --implicit-check-not=Sanitizer --implicit-check-not=ASan
// RUN: %emulate -O1 -Xarch_host -fsanitize=address --gputaint-mode=off %s -o %t
// RUN: %exits 0 %t | FileCheck %s --implicit-check-not=Sanitizer --implicit-check-not=ASan
// CHECK: accessed an invalid
// CHECK: DONE
// RUN: %exits 1 %t leak | FileCheck %s --check-prefix=LEAK
// LEAK: SUMMARY: AddressSanitizer: 77 byte(s) leaked in 1 allocation(s)
#include "rules.h"

__global__ void keepBlock(void **out) {
  __syncthreads();
  out[threadIdx.x] = malloc(24);
  if (threadIdx.x == 0)
    printf("allocated\n");
}

__global__ void crash(unsigned *null) { *null = 1; }

static void leaveEverything() {
  GPU(Stream_t) stream = makeStream();
  GPU(Graph_t) graph;
  GPU(GraphExec_t) exec;
  GPU(Array_t) array;
  const auto format = GPU(CreateChannelDesc)(32, 0, 0, 0, GPU(ChannelFormatKindFloat));
  void **blocks;
  MUST(GPU(Malloc)(&blocks, 64 * sizeof *blocks));
  MUST(GPU(MallocArray)(&array, &format, 4, 4, 0));
  gputaint_mark(makeWord(), 4, "key");
  MUST(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  keepBlock<<<4, 64, 0, stream>>>(blocks);
  MUST(GPU(StreamEndCapture)(stream, &graph));
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  MUST(GPU(GraphLaunch)(exec, stream));
  MUST(GPU(StreamSynchronize)(stream));
}

int main(int argc, char ** /*argv*/) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  crash<<<1, 64>>>(nullptr);
  FAILS(IllegalAddress, GPU(DeviceSynchronize)());
  MUST(GPU(DeviceReset)());
  // No stale pointer stays on the stack of a thread that has ended.
  inAnotherThread(leaveEverything);
  if (argc > 1)
    inAnotherThread([] { std::printf("%p\n", static_cast<void *>(new char[77])); });
  return finish();
}
