// Allocations share the pages and blocks of the taint map, but not their taint or their guards.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-mode=track %s -o %t
// RUN: env GPUTAINT_EMULATOR=devices=2 %exits 66 %t | \
// RUN:   FileCheck %s --implicit-check-not=FAIL --implicit-check-not=gputaint:
#include "check.h"

#define STORE(name)                                                                                \
  KERNEL(name) { out[0] = in[0]; }
STORE(toLastWord)
STORE(toGap)
STORE(toGapBesidePinned)
STORE(toFreed)

static unsigned *secret;

static void gaps() {
  unsigned *small, *next;
  MUST(GPU(Malloc)(&small, 100));
  MUST(GPU(Malloc)(&next, 100));
  toLastWord<<<1, 1>>>(secret, small + 24);
  // CHECK: gputaint: leak-to-unknown: 4 secret bytes
  // CHECK-NEXT: #0 toGap
  toGap<<<1, 1>>>(secret, small + 25);
  expect("neighbour_is_clean", taintIs(small, {word(24)}, 100) && taintIs(next, {}, 100));

  // CHECK: gputaint: residue: 4 secret bytes
  MUST(GPU(Free)(small));
  // CHECK: gputaint: leak-to-unknown: 4 secret bytes
  // CHECK-NEXT: #0 toFreed
  toFreed<<<1, 1>>>(secret, small);
  MUST(GPU(DeviceSynchronize)());
  unsigned *again;
  MUST(GPU(Malloc)(&again, 200));
  expect("reused_memory_is_clean", again == small && taintIs(again, {}, 200));

  // The block counts as pinned, but the address does not.
  // CHECK: gputaint: leak-to-unknown: 4 secret bytes
  // CHECK-NEXT: #0 toGapBesidePinned
  alignas(256) static unsigned host[64];
  MUST(GPU(HostRegister)(host, 64, 0));
  toGapBesidePinned<<<1, 1>>>(secret, host + 16);
  MUST(GPU(HostUnregister)(host));
}

static void manyPages() {
  constexpr size_t kPage = 2 << 20;
  char *large, *beyond = reinterpret_cast<char *>(uint64_t(1) << 48);
  MUST(GPU(Malloc)(&large, 9 * kPage + 5));
  // The copy's two sides cross the ends of pages at different bits.
  gputaint_mark(large + 3 * kPage - 3, 7, "key");
  MUST(GPU(Memcpy)(large + 6 * kPage - 10, large + 3 * kPage - 8, 40, GPU(MemcpyDeviceToDevice)));
  expect("copy_across_pages", taintIs(large + 6 * kPage - 20, {bytes(15, 22)}, 64));
  // CHECK: gputaint: residue: 14 secret bytes
  // CHECK: in bytes [6291453, 12582914) of
  MUST(GPU(Free)(large));

  // CHECK: gputaint: error: an allocation of 64 bytes ends past the 48-bit addresses
  expect("beyond_the_map", GPU(HostRegister)(beyond, 64, 0) == GPU(ErrorMemoryAllocation) &&
                               GPU(GetLastError)() != GPU(Success));
}

static void patternsRunOut() {
  char *buffer;
  constexpr size_t kBlocks = 17000;
  MUST(GPU(Malloc)(&buffer, kBlocks * 256));
  size_t block = 0;
  int error = GPUTAINT_OK;
  // CHECK: gputaint: error: the taint map has run out of guard patterns
  for (size_t begin = 1; begin < 255 && !error; ++begin)
    for (size_t end = begin + 1; end < 256 && !error; ++end)
      error = gputaint_forbid(buffer + 256 * block++ + begin, end - begin);
  expect("patterns_run_out", error == GPUTAINT_OUT_OF_MEMORY && block > 15000);
  expect("whole_blocks_need_none", gputaint_allow(buffer, kBlocks * 256) == GPUTAINT_OK);
  expect("patterns_come_back", gputaint_forbid(buffer + 250, 3) == GPUTAINT_OK);
  MUST(GPU(Free)(buffer));
}

/// The second device's allocation is in a page whose shadow is on the first.
static void oneDeviceIsReset() {
  unsigned *other;
  MUST(GPU(SetDevice)(1));
  MUST(GPU(Malloc)(&other, 64));
  gputaint_mark(other + 1, 4, "other");
  gputaint_forbid(other + 2, 4);
  gputaint_declassify(secret, 4);
  MUST(GPU(SetDevice)(0));
  MUST(GPU(DeviceReset)());
  MUST(GPU(SetDevice)(1));
  // CHECK: gputaint: leak-to-sink: 4 secret bytes
  // CHECK: may hold: "other"
  toLastWord<<<1, 1>>>(other + 1, other + 2);
  expect("taint_survives", taintIs(other, {words(1, 3)}, 64));
  gputaint_declassify(other, 64);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  MUST(GPU(Malloc)(&secret, 4));
  gputaint_mark(secret, 4, "key");
  gaps();
  manyPages();
  patternsRunOut();
  oneDeviceIsReset();
  // CHECK: gputaint: summary: 6 findings
  return finish();
}
