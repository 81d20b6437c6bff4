// Taint follows each copy of a batch, whether the batch is of linear or of 3-D copies.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s %if cuda %{ -lcuda %} -o %t
// RUN: %exits 66 %t > %t.out
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked: < %t.out
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t | grep 'the host has 0 17'
#include "check.h"

#ifdef __HIP__
// Headers before ROCm 7.1 have no batches.
struct Attributes {
  unsigned srcAccessOrder, hints[4], flags;
};
extern "C" hipError_t copyBatch(void **, void **, size_t *, size_t, Attributes *, size_t *, size_t,
                                size_t *, hipStream_t) asm("hipMemcpyBatchAsync");
#else
#include <cuda.h>
using Attributes = cudaMemcpyAttributes;
// In CUDA 12, a batch tells which copy failed.
#if CUDART_VERSION < 13000
static size_t failedCopy;
#define FAILED_COPY &failedCopy,
#else
#define FAILED_COPY
#endif
#endif

constexpr unsigned kInStream = 1, kDuringCall = 2, kSwap = 0x200;

static GPU(Stream_t) stream;

static int copyPairs(std::vector<void *> to, std::vector<void *> from, unsigned order = kInStream,
                     unsigned flags = 0) {
  std::vector<size_t> sizes(to.size(), 8);
  Attributes how{};
  how.srcAccessOrder = static_cast<decltype(how.srcAccessOrder)>(order);
  how.flags = flags;
  size_t first = 0;
#ifdef __HIP__
  return copyBatch(to.data(), from.data(), sizes.data(), to.size(), &how, &first, 1, nullptr,
                   stream);
#else
  return cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), to.size(), &how, &first, 1,
                              FAILED_COPY stream);
#endif
}

static void linear() {
  Buffers b({word(1), word(4)});
  unsigned key[2] = {1, 2};
  gputaint_mark(key, 4, "key");
  gputaint_mark(b.out + 20, 8, "stale");
  MUST(copyPairs({b.out, b.out + 10, b.out + 20}, {b.in, b.in + 4, b.in + 6}));
  MUST(copyPairs({b.out + 30}, {key}, kDuringCall));
  expect("linear", taintIs(b.out, {word(1), word(10), word(30)}));
  gputaint_declassify(key, sizeof key);

  // CHECK-DAG: leak-to-host: 4 secret bytes
  static unsigned host[2];
  MUST(copyPairs({b.out + 40, host}, {b.in + 4, b.in + 1}));
  MUST(GPU(StreamSynchronize)(stream));
  std::printf("the host has %u %u\n", host[0], host[1]);
  expect("beside_a_leak", taintIs(b.out + 40, {word(0)}, 8));
}

static void notFollowed() {
  Buffers b({word(1)});
  // CHECK-DAG: untracked: taint does not follow a batch of copies with these attributes
  MUST(copyPairs({b.out}, {b.in}, kDuringCall));
  // CHECK-DAG: untracked: taint does not follow a batch of copies with these attributes
  MUST(copyPairs({b.out}, {b.in}, kInStream, kSwap));
  // CHECK-DAG: untracked: taint does not follow a batch of copies that failed
  expect("error", copyPairs({b.out, b.out + kWords - 1}, {b.in, b.in}) == GPU(ErrorInvalidValue) &&
                      GPU(GetLastError)() == GPU(ErrorInvalidValue));
#if !defined(__HIP__) && CUDART_VERSION < 13000
  expect("failed_copy", failedCopy == 1);
#endif
}

#ifndef __HIP__
static void volumes() {
  Buffers b({word(21)});
  const auto format = cudaCreateChannelDesc<unsigned>();
  cudaArray_t array;
  MUST(cudaMalloc3DArray(&array, &format, {4, 4, 2}));

  // Word 21 is at (1, 1, 1) of the source, and lands at (2, 3, 1).
  cudaMemcpy3DBatchOp copies[2] = {};
  for (auto &copy : copies) {
    copy.src.type = copy.dst.type = cudaMemcpyOperandTypePointer;
    copy.src.op.ptr.ptr = b.in;
    copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  }
  copies[0].src.op.ptr.rowLength = copies[0].src.op.ptr.layerHeight = 4;
  copies[0].dst.type = cudaMemcpyOperandTypeArray;
  copies[0].dst.op.array = {array, {1, 2, 0}};
  copies[0].extent = {2, 2, 2};
  // With no array, sizes count bytes.
  copies[1].src.op.ptr.rowLength = 80;
  copies[1].dst.op.ptr.ptr = b.out + 100;
  copies[1].extent = {12, 2, 1};
  MUST(cudaMemcpy3DBatchAsync(2, copies, FAILED_COPY 0, stream));

  CUDA_MEMCPY3D_BATCH_OP back{};
  back.src.type = CU_MEMCPY_OPERAND_TYPE_ARRAY;
  back.src.op.array.array = reinterpret_cast<CUarray>(array);
  back.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  back.dst.op.ptr.ptr = reinterpret_cast<CUdeviceptr>(b.out);
  back.extent = {4, 4, 2};
  back.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  MUST(cuMemcpy3DBatchAsync(1, &back, FAILED_COPY 0, stream));
  expect("volumes", taintIs(b.out, {word(30), word(104)}));

  unsigned host[105];
  gputaint_declassify(b.out, kBytes);
  MUST(cudaMemcpy(host, b.out, sizeof host, cudaMemcpyDeviceToHost));
  expect("values", host[30] == 7 * 21 + 3 && host[104] == host[30]);
  MUST(cudaFreeArray(array));
}
#endif

int main() {
  MUST(GPU(StreamCreate)(&stream));
  linear();
  notFollowed();
#ifndef __HIP__
  volumes();
#endif
  return finish();
}
