// A lane may spin until another of its warp acts. An NVIDIA card lets that lane run. Where a GPU may
// not, the emulator does so in the end, and says that the result depends on the schedule.
//
// TARGETS: cuda gfx942
// DEFINE: %{check} = %exits 0 %t \
// DEFINE:   | FileCheck %s --check-prefixes=CHECK,%VENDOR --allow-unused-prefixes \
// DEFINE:     --implicit-check-not=warning:
// RUN: %emulate -O1 --gputaint-mode=off %s -o %t && %{check}
// RUN: %emulate -O0 --gputaint-mode=off %s -o %t && %{check}
#include "rules.h"

__global__ void wait_for_lane(unsigned *flag) {
  while (threadIdx.x == 0 && atomicAdd(flag, 0) == 0) {
  }
  atomicExch(flag, 1);
}

// This spin also stores, so it cannot be told from a long piece of work.
__global__ void count_while_waiting(volatile unsigned *flag, unsigned *tries) {
  while (threadIdx.x == 0 && *flag == 0)
    ++*tries;
  *flag = 1;
}

__global__ void wait_for_warp(unsigned *flag) {
  while (threadIdx.x == 0 && *flag == 0)
    __threadfence();
  if (threadIdx.x == blockDim.x - 1)
    *flag = 1;
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // HIP: warning: kernel 'wait_for_lane({{.*}} may depend on the schedule
  // CHECK: PASS lane
  wait_for_lane<<<1, 2>>>(makeWord());
  expect("lane", GPU(DeviceSynchronize)() == GPU(Success));
  // CHECK: warning: kernel 'count_while_waiting({{.*}} may depend on the schedule
  count_while_waiting<<<1, 2>>>(makeWord(), makeWord());
  expect("counting", GPU(DeviceSynchronize)() == GPU(Success));
  // CHECK: PASS warp
  wait_for_warp<<<1, 128>>>(makeWord());
  expect("warp", GPU(DeviceSynchronize)() == GPU(Success));
  return finish();
}
