// Several devices share one taint map.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_EMULATOR=devices=3 %exits 66 %t | \
// RUN:   FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked:
// RUN: env GPUTAINT_EMULATOR=devices=3:peers=0 %exits 0 %t strangers | FileCheck %s --check-prefix=APART
// APART: untracked: memory on a device that is not a peer
// APART: untracked: a kernel ran on a device that is not a peer
#include "check.h"

__device__ unsigned kept;

KERNEL(shift) { out[tid() + 1] = in[tid()]; }
__global__ void keep(const unsigned *in) { kept = in[0]; }
__global__ void recall(unsigned *out) { out[0] = kept; }

static unsigned *allocateOn(int device) {
  unsigned *memory = nullptr;
  MUST(GPU(SetDevice)(device));
  MUST(GPU(Malloc)(&memory, kBytes));
  return memory;
}

int main(int argc, char ** /*argv*/) {
  unsigned *first = allocateOn(0), value = 77;
  MUST(GPU(Memcpy)(first, &value, 4, GPU(MemcpyHostToDevice)));
  gputaint_mark(first, 4, "key");
  GPU(Stream_t) of_first = nullptr;
  MUST(GPU(StreamCreate)(&of_first));
  unsigned *second = allocateOn(1), *third = allocateOn(2);
  if (argc > 1) {
    recall<<<1, 1>>>(third);
    return 0;
  }

  MUST(GPU(MemcpyPeer)(second + 2, 1, first, 0, 4));
  expect("peer_copy", taintIs(second, {word(2)}));
  MUST(GPU(MemcpyPeerAsync)(second + 4, 1, first, 0, 4, of_first));
  expect("stream_of_another", taintIs(second, {word(2), word(4)}));

  expect("access_is_hidden", GPU(DeviceDisablePeerAccess)(1) == GPU(ErrorPeerAccessNotEnabled));
  MUST(GPU(DeviceEnablePeerAccess)(1, 0));
  expect("access_twice", GPU(DeviceEnablePeerAccess)(1, 0) == GPU(ErrorPeerAccessAlreadyEnabled) &&
                             GPU(GetLastError)() == GPU(ErrorPeerAccessAlreadyEnabled));
  shift<<<1, 8>>>(second, third);
  expect("kernel_reads_peer", taintIs(third, {word(3), word(5)}));

  keep<<<1, 1>>>(third + 3);
  MUST(GPU(SetDevice)(1));
  recall<<<1, 1>>>(second);
  expect("own_variables", taintIs(second, {word(2), word(4)}));

  // The map is on the first device. The others' data and taint outlive it.
  for (int device : {1, 0}) {
    MUST(GPU(SetDevice)(device));
    MUST(GPU(DeviceReset)());
  }
  MUST(GPU(SetDevice)(2));
  recall<<<1, 1>>>(third);
  expect("after_resets", taintIs(third, {word(0), word(3), word(5)}));
  // CHECK: leak-to-host: 4 secret bytes
  // CHECK: route: "key"
  // CHECK: stored by shift()
  value = 0;
  MUST(GPU(Memcpy)(&value, third, 4, GPU(MemcpyDeviceToHost)));
  expect("data_stays", value == 77);
  // The copies on each device, and the variable.
  // CHECK: 28 bytes of global memory erased
  return finish();
}
