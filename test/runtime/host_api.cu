// The host functions of gputaint.h mark, query and erase taint. Copies carry it, and a secret that
// reaches the host is reported.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O0 %s -o %t && env GPUTAINT_OPTIONS=exitcode=0 %run %t
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=exitcode=0 %run %t
#include "check.h"

KERNEL(copy) { out[tid()] = in[tid()]; }

static void copiesAndClears() {
  Buffers b({bytes(3, 9)});
  char *out = reinterpret_cast<char *>(b.out);
  MUST(GPU(Memcpy)(out + 101, b.in, 64, GPU(MemcpyDeviceToDevice)));
  expect("unaligned_device_copy", taintIs(out, {bytes(104, 110)}));
  MUST(GPU(Memset)(out + 105, 7, 2));
  expect("memset_clears", taintIs(out, {bytes(104, 105), bytes(107, 110)}));
  const char zeros[2] = {};
  MUST(GPU(Memcpy)(out + 108, zeros, 2, GPU(MemcpyHostToDevice)));
  expect("clean_upload_clears", taintIs(out, {bytes(104, 105), bytes(107, 108)}));
  size_t count = 0;
  expect("count", gputaint_count(out, kBytes, &count) == 0 && count == 2);
}

static void eraseZeroesOnlySecrets() {
  Buffers b({word(2)});
  bool erased = gputaint_erase(b.in, kBytes) == 0 && taintIs(b.in, {});
  unsigned host[4];
  MUST(GPU(Memcpy)(host, b.in, sizeof host, GPU(MemcpyDeviceToHost)));
  expect("erase", erased && host[1] == 10 && host[2] == 0 && host[3] == 24);
}

static void reusedMemoryIsClean() {
  {
    Buffers first({bytes(0, kBytes)});
    gputaint_mark(first.out, kBytes, "output");
  }
  void *again;
  MUST(GPU(Malloc)(&again, kBytes));
  expect("reused_memory_is_clean", taintIs(again, {}));
  MUST(GPU(Free)(again));
}

static void downloads() {
  static unsigned open[kWords], vault[kWords];
  Buffers b({word(5)});
  size_t before = gputaint_findings();
  MUST(GPU(Memcpy)(open, b.in, 20, GPU(MemcpyDeviceToHost)));
  expect("clean_download_is_silent", gputaint_findings() == before);
  gputaint_allow(vault, kBytes);
  MUST(GPU(Memcpy)(vault, b.in, kBytes, GPU(MemcpyDeviceToHost)));
  expect("allowed_download_is_silent", gputaint_findings() == before);
  MUST(GPU(Memcpy)(b.out, vault, kBytes, GPU(MemcpyHostToDevice)));
  expect("taint_survives_round_trip", taintIs(b.out, {word(5)}));
  MUST(GPU(Memcpy)(open, b.in, 24, GPU(MemcpyDeviceToHost)));
  expect("secret_download_is_reported", gputaint_findings() == before + 1);
}

static void kernelWritesHostMemory() {
  Buffers b({word(5)});
  unsigned *host, *mapped;
  MUST(allocatePinned(&host, kBytes));
  MUST(GPU(HostGetDevicePointer)(reinterpret_cast<void **>(&mapped), host, 0));
  size_t before = gputaint_findings();
  copy<<<1, 64>>>(b.in, mapped);
  MUST(GPU(DeviceSynchronize)());
  expect("mapped_store_is_reported", gputaint_findings() == before + 1);
  expect("mapped_store_is_tracked", taintIs(host, {word(5)}) && host[5] == 38);
  MUST(freePinned(host));
}

static void streamOrder() {
  Buffers b({word(5)});
  GPU(Stream_t) stream;
  MUST(GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)));
  MUST(GPU(DeviceSynchronize)());
  copy<<<1, 64, 0, stream>>>(b.in, b.out);
  MUST(GPU(MemcpyAsync)(b.out + 64, b.out, 256, GPU(MemcpyDeviceToDevice), stream));
  MUST(GPU(MemsetAsync)(b.out, 0, 256, stream));
  expect("stream_order", taintIs(b.out, {word(69)}));
  MUST(GPU(StreamDestroy)(stream));
}

int main() {
  copiesAndClears();
  eraseZeroesOnlySecrets();
  reusedMemoryIsClean();
  downloads();
  kernelWritesHostMemory();
  streamOrder();
  return finish();
}
