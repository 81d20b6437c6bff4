// A kernel that polls may get a secret from a copy that is submitted after it.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %exits 66 %t | FileCheck %s
// CHECK: may hold: "early", "late"
#include "check.h"

__global__ void serve(const volatile unsigned *mailbox, const unsigned *key, unsigned *out) {
  out[0] = mailbox[0] + key[0];
}

int main() {
  Buffers b({});
  unsigned late = 0, reply = 0;
  gputaint_mark(b.in + 1, 4, "early");
  gputaint_mark(&late, 4, "late");
  GPU(Stream_t) server, client;
  MUST(GPU(StreamCreate)(&server));
  MUST(GPU(StreamCreate)(&client));
  serve<<<1, 1, 0, server>>>(b.in, b.in + 1, b.out);
  MUST(GPU(MemcpyAsync)(b.in, &late, 4, GPU(MemcpyHostToDevice), client));
  MUST(GPU(Memcpy)(&reply, b.out, 4, GPU(MemcpyDeviceToHost)));
}
