// A finding shows the route of its own secret, and names no other.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=gputaint: --implicit-check-not=unrelated
#include "check.h"

// CHECK: lines [[#EXPAND:]] [[#MARK:]]
KERNEL(expand) { out[tid()] = in[tid()] * 3; }
constexpr int kExpand = __LINE__ - 1;
__global__ void derive(GPUTAINT_SECRET unsigned seed, unsigned *out) { out[0] = seed; }
KERNEL(flood) { out[tid() % 4] = in[0]; }

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  unsigned key[4] = {}, host[4], *device, *schedule, *copy, *pinned;
  std::printf("lines %d %d\n", kExpand, __LINE__ + 1);
  gputaint_mark(key, 8, "key");
  MUST(GPU(Malloc)(&device, 16));
  MUST(GPU(Malloc)(&schedule, 16));
  MUST(GPU(Malloc)(&copy, 16));
  MUST(GPU(Memcpy)(device, key, 16, GPU(MemcpyHostToDevice)));
  expand<<<1, 4>>>(device, schedule);
  MUST(GPU(Memcpy)(copy, schedule, 16, GPU(MemcpyDeviceToDevice)));

  // The same kernel, on another secret.
  Buffers other({});
  gputaint_mark(other.in, 4, "unrelated");
  expand<<<1, 4>>>(other.in, other.out);

  // CHECK: gputaint: leak-to-host: 8 secret bytes
  // CHECK-NEXT: #0 main {{.*}}routes.cu:[[#@LINE+8]]
  // CHECK-NEXT: may hold: "key"
  // CHECK-NEXT: in bytes [0, 8) of allocation 2, allocated at {{.*}}routes.cu:[[#MARK+3]] (16 bytes)
  // CHECK-NEXT: route: "key", marked at {{.*}}routes.cu:[[#MARK]]
  // CHECK-NEXT: then copied at {{.*}}:[[#MARK+4]] into allocation 0, allocated at {{.*}}:[[#MARK+1]]
  // CHECK-NEXT: then stored by expand() at {{.*}}:[[#EXPAND]] into allocation 1,
  // CHECK-NEXT: then copied at {{.*}}:[[#MARK+6]] into allocation 2,
  // CHECK-NEXT: then copied to the host at {{.*}}routes.cu:[[#@LINE+1]]
  MUST(GPU(Memcpy)(host, copy, 16, GPU(MemcpyDeviceToHost)));

  // CHECK: gputaint: leak-to-mapped:
  // CHECK-NEXT: #0 flood {{.*}}routes.cu:[[#EXPAND+3]]
  // CHECK-NEXT: may hold: "seed"
  // CHECK-NEXT: into bytes [0, 16) of pinned host memory
  // CHECK-NEXT: first by thread ({{[0-9]+}},0,0) of block ({{[0-9]+}},0,0) of kernel flood(
  // CHECK-NEXT: #0 main {{.*}}routes.cu:[[#@LINE+6]]
  // CHECK-NEXT: route: "seed", declared secret at {{.*}}routes.cu:[[#EXPAND+2]]
  // CHECK-NEXT: then stored by derive()
  Buffers fresh({});
  MUST(allocatePinned(&pinned, 16));
  derive<<<1, 1>>>(5, fresh.out);
  flood<<<4096, 256>>>(fresh.out, pinned);
  MUST(GPU(DeviceSynchronize)());
  // CHECK: gputaint: summary: 2 findings, 0 untracked places, 4 launches
  // CHECK: leak-to-mapped at {{.*}}, 1048576 times, 4194304 bytes
}
