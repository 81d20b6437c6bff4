// Lanes that exchange data through ordinary memory, with no barrier, get a GPU's result and taint.
//
// RUN: %emulate -O2 %s -o %t && %exits 0 %t | FileCheck %s --implicit-check-not=warning:
// RUN: %emulate -O0 %s -o %t && %exits 0 %t | FileCheck %s --implicit-check-not=warning:
// CHECK: DONE
//
// Each case depends on lockstep, and so fails without it.
// RUN: env GPUTAINT_EMULATOR=lockstep=0 %exits 1 %t | FileCheck %s --check-prefix=SERIAL
// SERIAL-NOT: PASS
// SERIAL: DONE
#include "check.h"

constexpr unsigned kLanes = 32;

constexpr unsigned input(unsigned index) { return (7 * index) + 3; }
constexpr unsigned sumOfInputs(unsigned count) {
  return (7 * count * (count - 1) / 2) + (3 * count);
}

// In each case, word 5 of the input is secret, and the result is word 0 of the output.

KERNEL(stage_then_sum) {
  out[kLanes + tid()] = in[tid()];
  if (tid() == 0)
    for (unsigned i = 0; i < blockDim.x; ++i)
      out[0] += out[kLanes + i];
}

KERNEL(read_after_a_branch) {
  __shared__ unsigned slots[kLanes];
  slots[tid()] = 0;
  __syncthreads();
  if (tid() == 5)
    slots[in[0]] = in[tid()];
  const unsigned seen = slots[(tid() + 3) % kLanes];
  if (tid() == 0)
    out[0] = seen;
}

KERNEL(read_before_the_neighbour_writes) {
  __shared__ unsigned slots[kLanes + 1];
  slots[tid()] = in[tid()];
  __syncthreads();
  slots[tid() + 1] = slots[tid()];
  __syncthreads();
  if (tid() == 0)
    out[0] = slots[6];
}

KERNEL(the_later_store_wins) {
  out[kLanes - 1 - tid()] = 0;
  if (tid() == 5)
    out[in[0] - 3] = in[tid()];
}

struct Record {
  unsigned words[12];
};

KERNEL(whole_structures) {
  auto *records = reinterpret_cast<Record *>(out + kLanes);
  records[tid()].words[11] = in[tid()];
  __syncthreads();
  records[tid() + 1] = records[tid()];
  __syncthreads();
  if (tid() == 0)
    out[0] = records[4].words[11] + records[6].words[11];
}

// Lanes skip the loop's body in different iterations.
KERNEL(prefix_sums) {
  unsigned *sums = out + kLanes;
  sums[tid()] = in[tid()];
#pragma nounroll
  for (unsigned step = 1; step < blockDim.x; step *= 2)
    if (tid() >= step)
      sums[tid()] += sums[tid() - step];
  if (tid() == 0)
    out[0] = sums[kLanes - 1];
}

// The other lanes leave the loop at once, and wait however long it takes. Atomic operations do not
// make it a spin, because it also stores.
KERNEL(a_long_loop_in_one_lane) {
  const unsigned rounds = tid() == 5 ? 1000 * in[0] : 0;
  for (unsigned i = 0; i < rounds; ++i)
    out[kLanes + (i % 2)] = atomicAdd(out + 1, 1) + in[tid()];
  const unsigned seen = out[kLanes + 1];
  if (tid() == 0)
    out[0] = seen;
}

// Nor do volatile reads, because the loop does not end on what they give.
KERNEL(a_long_sum_of_volatile_words) {
  const volatile unsigned *words = in;
  const unsigned count = tid() == 5 ? 300 * in[0] : 0;
  unsigned sum = 0;
  for (unsigned i = 0; i < count; ++i)
    sum += words[i];
  if (count != 0)
    out[kLanes] = sum;
  out[tid()] = out[kLanes + tid()];
}

__device__ __attribute__((noinline)) void put(unsigned *to, unsigned value) { *to = value; }
__device__ __attribute__((noinline)) unsigned get(const unsigned *from) { return *from; }

KERNEL(through_calls) {
  if (tid() != 0)
    put(out + kLanes + tid(), in[tid()]);
  put(out + tid(), get(out + kLanes + tid() + 5));
}

KERNEL(read_after_atomics) {
  atomicAdd(out + 1, in[tid()]);
  if (tid() == 0)
    out[0] = out[in[0] - 2];
}

static void check(const char *name, void (*kernel)(const unsigned *, unsigned *), unsigned wanted) {
  const Buffers buffers({word(5)});
  kernel<<<1, kLanes>>>(buffers.in, buffers.out);
  const bool isTainted = taintIs(buffers.out, {word(0)}, 4);
  unsigned got = 0;
  gputaint_declassify(buffers.out, 4);
  MUST(GPU(Memcpy)(&got, buffers.out, 4, GPU(MemcpyDeviceToHost)));
  expect(name, isTainted && got == wanted);
}
#define GIVES(kernel, wanted) check(#kernel, kernel, wanted)

int main() {
  GIVES(stage_then_sum, sumOfInputs(kLanes));
  GIVES(read_after_a_branch, input(5));
  GIVES(read_before_the_neighbour_writes, input(5));
  GIVES(the_later_store_wins, input(5));
  GIVES(whole_structures, input(3) + input(5));
  GIVES(prefix_sums, sumOfInputs(kLanes));
  GIVES(a_long_loop_in_one_lane, 2999 + input(5));
  GIVES(a_long_sum_of_volatile_words, sumOfInputs(900));
  GIVES(through_calls, input(5));
  GIVES(read_after_atomics, sumOfInputs(kLanes));
  return finish();
}
