// Checks printf, initialised variables and virtual calls, and that the option `seed` exposes a race.
//
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_EMULATOR=processors=1:lockstep=0 %run %t | FileCheck %s --check-prefixes=CHECK,IN-ORDER
// RUN: env GPUTAINT_EMULATOR=processors=1:seed=4 %run %t > %t.first
// RUN: FileCheck %s --check-prefixes=CHECK,RANDOM < %t.first
// RUN: env GPUTAINT_EMULATOR=processors=1:seed=4 %run %t | diff - %t.first
// CHECK: [  -42|ff|2.50|1099511627776|x|wor  |%|   7]
// CHECK-NEXT: second 20, area 9
// IN-ORDER: no increment lost
// RANDOM: increments lost
#include "check.h"

struct Entry {
  const char *name;
  const int *value;
};
__device__ int values[] = {10, 20};
__constant__ Entry entries[] = {{"first", values}, {"second", values + 1}};

struct Shape {
  virtual __device__ int area() const { return 0; }
};
struct Square : Shape {
  __device__ int area() const override { return 9; }
};

__global__ void print(int which) {
  printf("[%5d|%x|%.2f|%lld|%c|%-5.3s|%%|%*u]\n", -42, 255, 2.5F, 1LL << 40, 'x', "word", 4, 7U);
  Shape shape;
  Square square;
  const Shape *volatile chosen = which ? &square : &shape;
  printf("%s %d, area %d\n", entries[which].name, *entries[which].value, chosen->area());
}

KERNEL(race) { out[0] += in[0]; }

int main() {
  print<<<1, 1>>>(1);
  Buffers b({});
  race<<<1, 256>>>(b.in, b.out);
  unsigned total = 0;
  MUST(GPU(Memcpy)(&total, b.out, sizeof total, GPU(MemcpyDeviceToHost)));
  std::puts(total == 3 * 256 ? "no increment lost" : "increments lost");
}
