// Each kind of finding is reported, as text and as JSON, and a harmless case beside it is not.
//
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=report=%t.json %exits 66 %t > %t.out
// RUN: FileCheck %s --implicit-check-not=gputaint: --implicit-check-not=123456789 < %t.out
// RUN: %python -m json.tool %t.json | tr -d ' \n' | FileCheck %s --check-prefix=JSON
// RUN: env GPUTAINT_OPTIONS=exitcode=9 %exits 9 %t
// RUN: %exits 5 %t with-own-status
//
// JSON: {"version":1,"launches":7,"findings":[
// JSON-SAME: {"kind":"leak-to-host","count":3,"bytes":12,"sources":["key"],"stack":[{"function":"main","file":"{{[^"]*}}findings.cu","line":
// JSON-SAME: {"kind":"leak-to-host","count":2,"bytes":8,
// JSON-SAME: {"kind":"leak-to-mapped","count":4096,"bytes":16384,
// JSON-SAME: "allocations":[{"index":0,"size":4096,"tainted":{{\[\[}}20,24]],"erased":4,{{.*}}},{"index":1,"size":4096,"tainted":{{\[\[}}0,8]],"erased":8,
#include "check.h"

__device__ void put(unsigned *to, unsigned value) { *to = value; }
constexpr int kPutLine = __LINE__ - 1;
KERNEL(spread) { put(out + (tid() % 2), in[5]); }

__global__ void print(const unsigned *in, int which) {
  printf("%s %.1f %u\n", "word", 0.5, in[which] % 2);
}

int main(int argc, char ** /*argv*/) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::printf("put is on line %d\n", kPutLine);
  // CHECK: put is on line [[#PUT:]]
  Buffers b({});
  static unsigned secret = 123456789, host[kWords], *pinned, *managed;
  gputaint_mark(&secret, sizeof secret, "key");
  MUST(GPU(Memcpy)(b.in + 5, &secret, sizeof secret, GPU(MemcpyHostToDevice)));

  // CHECK: gputaint: leak-to-host: 4 secret bytes copied to host memory that is not allowed
  // CHECK-NEXT: #0 main {{.*}}findings.cu:[[#@LINE+3]]
  // CHECK-NEXT: may hold: "key"
  for (int i = 0; i < 3; ++i)
    GPU(Memcpy)(host, b.in, kBytes, GPU(MemcpyDeviceToHost));

  MUST(allocatePinned(&pinned, kBytes));
  GPU(MemcpyAsync)(pinned, b.in, 20, GPU(MemcpyDeviceToHost));
  // CHECK: gputaint: leak-to-host: {{[48]}} secret bytes
  // CHECK-NEXT: #0 main {{.*}}findings.cu:[[#@LINE+3]]
#pragma nounroll
  for (int i = 0; i < 2; ++i)
    GPU(MemcpyAsync)(pinned, b.in, 24, GPU(MemcpyDeviceToHost));
  MUST(GPU(DeviceSynchronize)());

  gputaint_allow(pinned + 100, 8);
  spread<<<1, 2>>>(b.in, pinned + 100);
  MUST(GPU(MallocManaged)(&managed, 8));
  // CHECK: gputaint: leak-to-mapped: {{[0-9]+}} secret bytes stored in mapped or managed memory
  // CHECK-NEXT: #0 put {{.*}}findings.cu:[[#PUT]]
  // CHECK-NEXT: #1 spread {{.*}}findings.cu:[[#PUT+2]]
  // CHECK: into bytes [0, 8) of allocation 2,
  spread<<<16, 256>>>(b.in, managed);
  MUST(GPU(DeviceSynchronize)());

  gputaint_forbid(b.out + 2, 4);
  spread<<<1, 2>>>(b.in, b.out);
  MUST(GPU(DeviceSynchronize)());
  gputaint_forbid(b.out, 1);
  // CHECK: gputaint: leak-to-sink: 1 secret byte stored in a forbidden buffer
  spread<<<1, 2>>>(b.in, b.out);
  MUST(GPU(DeviceSynchronize)());

  // CHECK: gputaint: leak-to-unknown: 8 secret bytes stored outside every known allocation
  spread<<<1, 2>>>(b.in, host);
  MUST(GPU(DeviceSynchronize)());

  // CHECK: word 0.5 1
  // CHECK-NEXT: word 0.5 1
  // CHECK-NEXT: gputaint: leak-to-printf: {{[14]}} secret byte{{s?}} printed by a kernel
  print<<<1, 1>>>(b.in, 0);
  MUST(GPU(DeviceSynchronize)());
  print<<<1, 1>>>(b.in, 5);
  // CHECK: gputaint: summary: 6 findings, 0 untracked places, 7 launches
  return argc > 1 ? 5 : 0;
}
