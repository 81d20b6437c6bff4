// Taint follows 3-D copies, copies between devices, memory from a stream's pool, and calls that use
// per-thread default streams.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %if cuda %{ %emulate -O2 -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t && %exits 0 %t %}
#include "check.h"

KERNEL(copy) { out[tid()] = in[tid()]; }

int main() {
  // As a volume, a buffer has rows of 64 bytes and slices of 4 rows.
  Buffers b({bytes(64 + 5, 64 + 6), bytes(256 + 64, 256 + 65), bytes(128, 256)});
  GPU(Memcpy3DParms) part{};
  part.srcPtr = {b.in, 64, 64, 4};
  part.dstPtr = {b.out, 32, 32, 8};
  part.dstPos = {1, 0, 1};
  part.extent = {8, 2, 2};
  part.kind = GPU(MemcpyDeviceToDevice);
  MUST(GPU(Memcpy3D)(&part));
  expect("copy_3d", taintIs(b.out, {bytes(256 + 38, 256 + 39), bytes(512 + 33, 512 + 34)}));
  MUST(GPU(Memset3D)({b.out, 32, 32, 8}, 0, {32, 8, 2}));
  expect("fill_3d", taintIs(b.out, {bytes(512 + 33, 512 + 34)}));
  MUST(GPU(MemcpyPeer)(b.out + 128, 0, b.in, 0, 100));
  expect("peer", taintIs(b.out, {bytes(512 + 69, 512 + 70)}));

  GPU(MemPool_t) pool;
  unsigned *pooled;
  MUST(GPU(DeviceGetDefaultMemPool)(&pool, 0));
  MUST(GPU(MallocFromPoolAsync)(reinterpret_cast<void **>(&pooled), 128, pool, nullptr));
  copy<<<1, 32>>>(b.in, pooled);
  expect("pool", taintIs(pooled, {bytes(69, 70)}, 128));
  MUST(GPU(FreeAsync)(pooled, nullptr));
  return finish();
}
