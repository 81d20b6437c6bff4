// Leaks a key whose value is in this source file, under a name that contains markup. A report must
// show neither the value nor live markup.
#include "check.h"

KERNEL(expand) { out[tid() * 8] = in[tid()] + 1; }

int main() {
  Buffers b({});
  unsigned host[kWords];
  const unsigned key[] = {0x5ec2e7aa, 1589831594}; // In words: "sesame".
  gputaint_mark(key, sizeof key, "</script><img src=x onerror=alert(1)>\x1b[2J[a](b){0}\xff");
  MUST(GPU(Memcpy)(b.in, key, sizeof key, GPU(MemcpyHostToDevice)));
  expand<<<1, 2>>>(b.in, b.out);
  MUST(GPU(Memcpy)(host, b.out, kBytes, GPU(MemcpyDeviceToHost)));
}
