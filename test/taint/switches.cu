// Each option turns off its own rule and no other.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-address=off %s -o %t && %exits 1 %t | FileCheck %s --check-prefix=ADDRESS
// RUN: %emulate -O2 --gputaint-control=off %s -o %t && %exits 1 %t | FileCheck %s --check-prefix=CONTROL
// RUN: %emulate -O2 --gputaint-address=loads -DLOADS %s -o %t && %run %t
// RUN: %if slow %{ %emulate -O0 --gputaint-address=loads -DLOADS %s -o %t && %run %t %}
// ADDRESS: FAIL lookup
// ADDRESS: PASS guarded
// CONTROL: PASS lookup
// CONTROL: FAIL guarded
#include "check.h"

KERNEL(lookup) { out[0] = in[512 + (in[0] & 15)]; }

KERNEL(guarded) {
  if (in[0] != 0)
    out[0] = 1;
}

#ifdef LOADS
// The place that is written stays clean. What is read, or comes back, does not.
KERNEL(written_places) {
  const unsigned place = in[0] & 15;
  out[place] = 1;
  out[0] = atomicAdd(out + 16 + place, 1);
  memset(out + 32 + place, 1, 8);
  memcpy(out + 64 + place, in + 8, 200);
  memcpy(out + 1, in + 8 + place, 8);
}

// Tokens are queued for one of two experts, computed, and fetched back. No token's result depends
// on another's, although the secret one moves the others in their queue.
KERNEL(routed_tokens) {
  unsigned *counts = out + 64, *queues = out + 128;
  const unsigned embedded = in[512 + (in[tid()] & 63)], expert = embedded & 1;
  unsigned place = 0;
  for (unsigned turn = 0; turn < 32; ++turn) {
    if (turn == tid()) {
      place = (32 * expert) + atomicAdd(counts + expert, 1);
      queues[place] = embedded;
    }
    __syncthreads();
  }
  for (unsigned each = 0; each < 2; ++each)
    if (tid() < counts[each])
      queues[(32 * each) + tid()] *= each + 2;
  __syncthreads();
  out[tid()] = queues[place];
}
#endif

int main() {
#ifdef LOADS
  CASE(written_places, 1, 1, word(0), words(0, 3));
  CASE(routed_tokens, 1, 32, word(0), word(0), word(128));
#endif
  CASE(lookup, 1, 1, word(0), word(0));
  CASE(guarded, 1, 1, word(0), word(0));
  return finish();
}
