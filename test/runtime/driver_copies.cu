// Taint follows the 2-D, 3-D and array copies and fills that are described in the driver API's way.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s %if cuda %{ -lcuda %} -o %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
#include "check.h"

#ifdef __HIP__
using Rows = hip_Memcpy2D;
using Volume = HIP_MEMCPY3D;
constexpr auto kDevice = hipMemoryTypeDevice, kHost = hipMemoryTypeHost,
               kArray = hipMemoryTypeArray;
constexpr auto copyRows = hipMemcpyParam2D;
constexpr auto copyVolume = hipDrvMemcpy3DAsync;
static void *on(void *memory) { return memory; }
#else
#include <cuda.h>
using Rows = CUDA_MEMCPY2D;
using Volume = CUDA_MEMCPY3D;
constexpr auto kDevice = CU_MEMORYTYPE_DEVICE, kHost = CU_MEMORYTYPE_HOST,
               kArray = CU_MEMORYTYPE_ARRAY;
constexpr auto copyRows = cuMemcpy2D;
constexpr auto copyVolume = cuMemcpy3DAsync;
static CUdeviceptr on(void *memory) { return reinterpret_cast<CUdeviceptr>(memory); }
#endif

template <typename Copy> static Copy between(void *to, void *from) {
  Copy copy{};
  copy.srcMemoryType = copy.dstMemoryType = kDevice;
  copy.srcDevice = on(from);
  copy.dstDevice = on(to);
  copy.srcPitch = 64;
  copy.dstPitch = 32;
  copy.WidthInBytes = 8;
  copy.Height = 2;
  return copy;
}

static void rows() {
  Buffers b({bytes(128 + 5, 128 + 6), bytes(128 + 12, 192)});
  auto copy = between<Rows>(b.out, b.in);
  copy.srcXInBytes = 4;
  copy.srcY = 1;
  copy.dstXInBytes = 2;
  MUST(copyRows(&copy));
  expect("rows", taintIs(b.out, {bytes(32 + 3, 32 + 4)}));

  static unsigned host[16];
  gputaint_allow(host, sizeof host);
  copy.dstMemoryType = kHost;
  copy.dstHost = host;
  copy.dstXInBytes = 0;
  MUST(copyRows(&copy));
  expect("rows_to_host", taintIs(host, {bytes(33, 34)}, sizeof host) && host[8] == 7 * 33 + 3);
}

static void volumes() {
  Buffers b({bytes(512 + 64, 512 + 65), bytes(256 + 128, 512)});
  auto copy = between<Volume>(b.out, b.in);
  copy.srcHeight = 4;
  copy.dstHeight = 8;
  copy.srcZ = 1;
  copy.Depth = 2;
  MUST(copyVolume(&copy, nullptr));
  expect("volume", taintIs(b.out, {bytes(256 + 32, 256 + 33)}));
}

// Here the columns of an array count bytes, and not texels.
static void arrays() {
  Buffers b({word(17)});
  const auto format = GPU(CreateChannelDesc)(32, 0, 0, 0, GPU(ChannelFormatKindUnsigned));
  GPU(Array_t) array;
  MUST(GPU(MallocArray)(&array, &format, 8, 2, 0));
  auto copy = between<Rows>(nullptr, b.in);
  copy.dstMemoryType = kArray;
  copy.dstArray = reinterpret_cast<decltype(copy.dstArray)>(array);
  copy.dstXInBytes = 8;
  MUST(copyRows(&copy));
  MUST(GPU(Memcpy2DFromArray)(b.out, 32, array, 0, 0, 32, 2, GPU(MemcpyDeviceToDevice)));
  expect("rows_to_array", taintIs(b.out, {word(8 + 3)}));
  MUST(GPU(FreeArray)(array));
}

#ifndef __HIP__
static void onlyInCuda() {
  Buffers b({word(1)});
  const CUDA_ARRAY_DESCRIPTOR line{16, 0, CU_AD_FORMAT_UNSIGNED_INT16, 2};
  CUarray first, second;
  MUST(cuArrayCreate(&first, &line));
  MUST(cuArrayCreate(&second, &line));
  MUST(cuMemcpyDtoA(first, 8, on(b.in), 16));
  MUST(cuMemcpyAtoA(second, 32, first, 0, 32));
  MUST(cuMemcpyAtoD(on(b.out), second, 16, 48));
  expect("lines", taintIs(b.out, {word(7)}));
  MUST(cuArrayDestroy(first));
  MUST(cuArrayDestroy(second));

  gputaint_mark(b.out, 64, "key");
  MUST(cuMemsetD2D16(on(b.out + 1), 32, 0x0102, 3, 2));
  expect("fill_rows", taintIs(b.out, {bytes(0, 4), bytes(10, 36), bytes(42, 64)}));

  CUmemoryPool pool;
  CUdeviceptr pooled;
  MUST(cuDeviceGetDefaultMemPool(&pool, 0));
  MUST(cuMemAllocFromPoolAsync(&pooled, 16, pool, nullptr));
  MUST(cuMemcpyPeer(pooled, nullptr, on(b.in), nullptr, 16));
  expect("pool", taintIs(reinterpret_cast<void *>(pooled), {word(1)}, 16));
  MUST(cuMemFreeAsync(pooled, nullptr));

  cudaMemcpy3DPeerParms peer{};
  peer.srcPtr = {b.in, 64, 64, 4};
  peer.dstPtr = {b.out, 32, 32, 8};
  peer.extent = {32, 2, 1};
  MUST(cudaMemcpy3DPeer(&peer));
  expect("peer_3d", taintIs(b.out, {word(1)}));
}
#endif

int main() {
  rows();
  volumes();
  arrays();
#ifndef __HIP__
  onlyInCuda();
#endif
  return finish();
}
