// Inside one allocation, a finding names only the secrets and kernels that can have reached its
// bytes.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=report=%t.json %exits 66 %t | \
// RUN:   FileCheck %s --implicit-check-not=route: --implicit-check-not=untracked:
// A step that stands for many has no place, and the report's formats take that.
// RUN: gputaint report %t.json | grep '90 more steps'
// RUN: gputaint report --sarif %t.json | grep '90 more steps'
// RUN: gputaint report --html %t.json | grep '90 more steps'
#include "check.h"

#include <string>

// CHECK: project is on line [[#LINE:]]
constexpr int kProjectLine = __LINE__ + 1;
KERNEL(project) { out[tid()] = 3 * in[tid()]; }
KERNEL(halves) {
  if (in[100] == 0)
    out[tid()] = in[tid()] + 1;
  else
    atomicXor(out + tid(), in[tid()]);
}

static unsigned *pool, reply[64];

/// Each tenant has 1024 words: an input, and 512 words on an output.
static unsigned *inputOf(int tenant) { return pool + 1024 * tenant; }
static unsigned *outputOf(int tenant) { return inputOf(tenant) + 512; }

static void admit(int tenant) {
  gputaint_mark(inputOf(tenant), sizeof reply, ("tenant " + std::to_string(tenant)).c_str());
}

static void start(const char *name) {
  MUST(GPU(Memset)(pool, 0, 1 << 20));
  std::printf("case %s\n", name);
}

#define LEAK(from) MUST(GPU(Memcpy)(reply, from, sizeof reply, GPU(MemcpyDeviceToHost)))

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::printf("project is on line %d\n", kProjectLine);
  MUST(GPU(Malloc)(&pool, 1 << 20));

  // CHECK: case erased
  // CHECK: may hold: "tenant 5"{{$}}
  // CHECK: route: "tenant 5", marked at {{.*}} in allocation 0
  // CHECK-NEXT: then stored by project() at {{.*}}:[[#LINE]] into allocation 0, {{[^(]*$}}
  // CHECK-NEXT: then copied to the host
  start("erased");
  for (int tenant = 0; tenant < 6; ++tenant) {
    admit(tenant);
    project<<<1, 64>>>(inputOf(tenant), outputOf(tenant));
    if (tenant < 5)
      gputaint_erase(inputOf(tenant), 4096);
  }
  LEAK(outputOf(5));

  // CHECK: case all at once, in reverse
  // CHECK: may hold: "tenant 2"{{$}}
  // CHECK: route: "tenant 2"
  // CHECK-NEXT: then stored by project()
  // CHECK-NEXT: then copied to the host
  start("all at once, in reverse");
  for (int tenant = 0; tenant < 6; ++tenant)
    admit(tenant);
  for (int tenant = 5; tenant >= 0; --tenant)
    project<<<2, 32>>>(inputOf(tenant), outputOf(tenant));
  LEAK(outputOf(2));

  // No bit changes, so the device cannot tell which secret is left.
  // CHECK: case overwritten
  // CHECK: may hold: "tenant 1", "tenant 2"{{$}}
  // CHECK: route: "tenant 1"
  // CHECK-NEXT: then stored by project()
  // CHECK: route: "tenant 2"
  start("overwritten");
  admit(1), admit(2), admit(3);
  project<<<1, 64>>>(inputOf(2), outputOf(0));
  project<<<1, 64>>>(inputOf(1), outputOf(0));
  LEAK(outputOf(0));

  // CHECK: case copied
  // CHECK: may hold: "tenant 3"{{$}}
  // CHECK: route: "tenant 3"
  // CHECK-NEXT: then stored by project()
  // CHECK-NEXT: then copied at {{.*}}:[[#@LINE+8]] into allocation 0
  // CHECK-NEXT: then copied to the host
  start("copied");
  for (int tenant : {2, 3, 9}) {
    admit(tenant);
    project<<<1, 64>>>(inputOf(tenant), outputOf(tenant));
  }
  // This moves two tenants, and replaces a third.
  MUST(GPU(Memcpy)(inputOf(8), inputOf(2), 8192, GPU(MemcpyDeviceToDevice)));
  LEAK(outputOf(9));

  // CHECK: case uploaded together
  // CHECK: may hold: "right"{{$}}
  // CHECK: route: "right"
  start("uploaded together");
  static unsigned both[128];
  gputaint_mark(both, sizeof reply, "left");
  gputaint_mark(both + 64, sizeof reply, "right");
  MUST(GPU(Memcpy)(pool, both, sizeof both, GPU(MemcpyHostToDevice)));
  LEAK(pool + 64);

  // The origins tell which of two stores ran.
  // CHECK: case first store
  // CHECK: route: "tenant 1"
  // CHECK-NEXT: then stored by halves() at {{.*}}:[[#LINE+3]] into
  start("first store");
  admit(1);
  halves<<<1, 64>>>(inputOf(1), outputOf(1));
  LEAK(outputOf(1));
  // CHECK: case second store
  // CHECK: route: "tenant 1"
  // CHECK-NEXT: then stored by halves() at {{.*}}:[[#LINE+5]] into
  start("second store");
  admit(1);
  MUST(GPU(Memset)(inputOf(1) + 100, 1, 4));
  halves<<<1, 64>>>(inputOf(1), outputOf(1));
  LEAK(outputOf(1));

  // CHECK: case long
  // CHECK: route: "tenant 0"
  // CHECK-COUNT-4: then stored by project()
  // CHECK-NEXT: then ... 90 more steps ...
  // CHECK-COUNT-6: then stored by project()
  // CHECK-NEXT: then copied to the host
  start("long");
  admit(0);
  for (int step = 0; step < 100; ++step)
    project<<<1, 64>>>(inputOf(step), inputOf(step + 1));
  LEAK(inputOf(100));

  // The device finds this leak, among launches that are all pending.
  // CHECK: case in a kernel
  // CHECK: leak-to-sink
  // CHECK: may hold: "tenant 4"{{$}}
  // CHECK: of kernel project({{.*}}, launched at
  // CHECK-NEXT: #0 main {{.*}}:[[#@LINE+6]]
  // CHECK-NEXT: route: "tenant 4"
  start("in a kernel");
  admit(3), admit(4), admit(5);
  gputaint_forbid(outputOf(4), 4);
  project<<<1, 64>>>(inputOf(3), outputOf(3));
  project<<<1, 64>>>(inputOf(4), outputOf(4));
  project<<<1, 64>>>(inputOf(5), outputOf(5));
  MUST(GPU(DeviceSynchronize)());
}
