// With on_leak=block or abort, no secret byte arrives, and every other byte does.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O0 %s -o %t
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t > %t.out
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=printed=10 < %t.out
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t > %t.out
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=printed=10 < %t.out
// CHECK: leak-to-host: 3 secret bytes copied to host memory that is not allowed (withheld)
// CHECK: DONE
//
// RUN: %exits 1 %t | FileCheck %s --check-prefix=REPORT --implicit-check-not=withheld
// REPORT-COUNT-13: FAIL
//
// RUN: env GPUTAINT_OPTIONS=on_leak=abort:exitcode=9:report=%t.json %exits 9 %t \
// RUN:   | FileCheck %s --check-prefix=ABORT --implicit-check-not=PASS
// RUN: grep -q '"erased":3' %t.json
// ABORT: (withheld)
// ABORT: summary: 1 finding
#include "check.h"

#include <cstring>

KERNEL(store) { out[tid()] = in[tid()]; }
KERNEL(wide) { reinterpret_cast<uint4 *>(out)[tid()] = reinterpret_cast<const uint4 *>(in)[tid()]; }
KERNEL(short_copy) { memcpy(out, in, 32); }
__global__ void long_copy(const unsigned *in, unsigned *out, size_t size) { memcpy(out, in, size); }
__global__ void through_sink(const unsigned *in, GPUTAINT_SINK unsigned *log) {
  log[tid()] = in[tid()];
}
KERNEL(add) { atomicAdd(out + tid(), in[tid()]); }
KERNEL(exchange_loop) {
  for (unsigned old = 0; atomicCAS(out + tid(), old, old + in[tid()]) != old;)
    old = out[tid()];
}
__global__ void print(const unsigned *in) { printf("printed=%u\n", in[1]); }

// Of the first 8 words, bytes 4, 8 and 9 are secret.
static bool arrived(const unsigned *host, bool withSecrets = false) {
  bool same = true;
  for (unsigned i = 0; i < 8; ++i)
    same &= host[i] == ((i == 1 || i == 2) && !withSecrets ? 0 : 7 * i + 3);
  return same;
}

int main() {
  Buffers b({bytes(4, 5), bytes(8, 10)});
  unsigned host[8], *pinned = nullptr;
  MUST(GPU(Memcpy)(host, b.in, 32, GPU(MemcpyDeviceToHost)));
  expect("copy", arrived(host) && taintIs(host, {}, 32));
  MUST(GPU(Memcpy2D)(host, 8, b.in, 8, 8, 4, GPU(MemcpyDeviceToHost)));
  expect("copy_2d", arrived(host));

  MUST(allocatePinned(&pinned, 32));
  auto checkPinned = [&](const char *name) {
    MUST(GPU(DeviceSynchronize)());
    expect(name, arrived(pinned) && taintIs(pinned, {}, 32));
    std::memset(pinned, 0, 32);
    gputaint_declassify(pinned, 32);
  };
  MUST(GPU(MemcpyAsync)(pinned, b.in, 32, GPU(MemcpyDeviceToHost)));
  checkPinned("asynchronous_copy");
  store<<<1, 8>>>(b.in, pinned);
  checkPinned("store");
  wide<<<1, 2>>>(b.in, pinned);
  checkPinned("wide_store");
  short_copy<<<1, 1>>>(b.in, pinned);
  checkPinned("short_copy");
  long_copy<<<1, 1>>>(b.in, pinned, 32);
  checkPinned("long_copy");
  add<<<1, 8>>>(b.in, pinned);
  checkPinned("atomic");
  exchange_loop<<<1, 8>>>(b.in, pinned);
  checkPinned("exchange_loop");

  auto checkOut = [&](const char *name) {
    gputaint_declassify(b.out, 32);
    MUST(GPU(Memcpy)(host, b.out, 32, GPU(MemcpyDeviceToHost)));
    expect(name, arrived(host));
    MUST(GPU(Memset)(b.out, 0xff, 32));
  };
  through_sink<<<1, 8>>>(b.in, b.out);
  checkOut("sink");
  gputaint_forbid(b.out, 32);
  store<<<1, 8>>>(b.in, b.out);
  checkOut("forbidden_store");
  MUST(GPU(Memcpy)(b.out, b.in, 32, GPU(MemcpyDeviceToDevice)));
  checkOut("forbidden_copy");

  gputaint_allow(host, 32);
  MUST(GPU(Memcpy)(host, b.in, 32, GPU(MemcpyDeviceToHost)));
  expect("allowed", arrived(host, true));
  MUST(GPU(Memcpy)(b.out, host, 32, GPU(MemcpyHostToDevice)));
  checkOut("forbidden_upload");
  print<<<1, 1>>>(b.in);
  MUST(GPU(DeviceSynchronize)());
  return finish();
}
