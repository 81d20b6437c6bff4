// A tracked file does not weaken the erasure that another file has asked for.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-mode=erase -c %s -o %t.o
// RUN: %emulate -O2 -DOTHER -c %s -o %t.both.o && %emulate -O2 -DOTHER --gputaint-mode=track -c %s -o %t.track.o
// RUN: %emulate --gputaint-mode=erase %t.o %t.both.o -o %t && %exits 0 %t | FileCheck %s
// RUN: %emulate %t.track.o %t.o -o %t && %exits 0 %t | FileCheck %s
// RUN: %emulate --gputaint-mode=erase --gputaint-runtime=static %t.o %t.both.o -o %t
// RUN: %exits 0 %t | FileCheck %s --check-prefixes=CHECK,STATIC
// CHECK: PASS on request
// CHECK: PASS at a free
// STATIC: warning: some of this program was built for tracking
#include "check.h"

#ifdef OTHER
KERNEL(unrelated) { *out = *in; }
#else
static unsigned firstOf(const unsigned *device) {
  unsigned first = 0;
  MUST(GPU(Memcpy)(&first, device, sizeof first, GPU(MemcpyDeviceToHost)));
  return first;
}

int main() {
  const unsigned *freed = nullptr;
  {
    Buffers b({});
    expect("on request", gputaint_erase(b.in, 4) == GPUTAINT_OK && firstOf(b.in) == 0);
    freed = b.in + 1;
  }
  unsigned *again = nullptr;
  MUST(GPU(Malloc)(&again, kBytes));
  expect("at a free", again + 1 == freed && firstOf(freed) == 0);
  return finish();
}
#endif
