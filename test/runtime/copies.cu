// Copies carry taint between every kind of memory, in the program's order.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

#include <thread>

__device__ unsigned char variable[kBytes];

static void betweenAllKinds() {
  static char ordinary[2][kBytes], registered[kBytes];
  char *places[6] = {ordinary[0], registered};
  MUST(GPU(HostRegister)(registered, kBytes, 0));
  MUST(GPU(Malloc)(&places[2], kBytes));
  MUST(allocatePinned(&places[3], kBytes));
  MUST(GPU(MallocManaged)(&places[4], kBytes));
  MUST(GPU(GetSymbolAddress)(reinterpret_cast<void **>(&places[5]), variable));
  bool right = true;
  for (char *from : places)
    for (char *to : places) {
      to = to == from ? ordinary[1] : to;
      gputaint_allow(to, kBytes);
      gputaint_declassify(from, kBytes);
      gputaint_mark(from + 30, 40, "key");
      gputaint_mark(to, kBytes, "old");
      MUST(GPU(Memcpy)(to + 7, from + 2, 100, GPU(MemcpyDefault)));
      right &= taintIs(to, {bytes(0, 7), bytes(35, 75), bytes(107, kBytes)});
    }
  expect("between_all_kinds", right);

  gputaint_declassify(registered, kBytes);
  gputaint_mark(registered + 1, 2, "key");
  MUST(GPU(HostUnregister)(registered));
  right = taintIs(registered, {bytes(1, 3)});
  MUST(GPU(HostRegister)(registered, kBytes, 0));
  expect("registering_keeps_marks", right && taintIs(registered, {bytes(1, 3)}));
}

static void rows() {
  static char host[kBytes];
  Buffers b({bytes(101, 103), bytes(205, 206), bytes(250, 260)});
  MUST(GPU(Memcpy2D)(b.out, 33, b.in, 100, 10, 3, GPU(MemcpyDeviceToDevice)));
  expect("rows_on_device", taintIs(b.out, {bytes(34, 36), bytes(71, 72)}));
  gputaint_allow(host, kBytes);
  MUST(GPU(Memcpy2D)(host, 10, b.out, 33, 10, 3, GPU(MemcpyDeviceToHost)));
  expect("rows_to_host", taintIs(host, {bytes(11, 13), bytes(25, 26)}));
  MUST(GPU(Memset2D)(b.out, 35, 0, 2, 3));
  expect("rows_filled", taintIs(b.out, {bytes(34, 35)}));
  MUST(GPU(Memcpy2D)(b.out, 1000, host, 10, 10, 3, GPU(MemcpyHostToDevice)));
  expect("rows_from_host", taintIs(b.out, {bytes(34, 35), bytes(1001, 1003), bytes(2005, 2006)}));
}

static void largeAndSparse() {
  constexpr size_t kSize = (20 << 20) + 5;
  std::vector<char> host(kSize);
  char *device = nullptr;
  MUST(GPU(Malloc)(&device, kSize + 3));
  gputaint_mark(&host[(8 << 20) - 1], 2, "key");
  gputaint_mark(&host[kSize - 1], 1, "key");
  MUST(GPU(Memcpy)(device + 3, host.data(), kSize, GPU(MemcpyHostToDevice)));
  gputaint_declassify(host.data(), kSize);
  expect("large_and_sparse",
         taintIs(device, {bytes((8 << 20) + 2, (8 << 20) + 4), bytes(kSize + 2, kSize + 3)},
                 kSize + 3));
  MUST(GPU(Free)(device));
}

KERNEL(copy) { out[tid()] = in[tid()]; }

static void acrossStreams() {
  Buffers b({word(5)});
  GPU(Stream_t) first = nullptr, second = nullptr;
  GPU(Event_t) ready = nullptr;
  MUST(GPU(StreamCreateWithFlags)(&first, GPU(StreamNonBlocking)));
  MUST(GPU(StreamCreateWithFlags)(&second, GPU(StreamNonBlocking)));
  MUST(GPU(EventCreate)(&ready));
  MUST(GPU(DeviceSynchronize)());
  unsigned *between = nullptr;
  MUST(GPU(MallocAsync)(&between, kBytes, first));
  MUST(GPU(MemcpyAsync)(between + 1, b.in, 256, GPU(MemcpyDeviceToDevice), first));
  MUST(GPU(EventRecord)(ready, first));
  MUST(GPU(StreamWaitEvent)(second, ready, 0));
  copy<<<1, 64, 0, second>>>(between, b.out);
  MUST(GPU(FreeAsync)(between, second));
  expect("across_streams", taintIs(b.out, {word(6)}));
}

static void manyThreads() {
  bool right[4] = {};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (size_t t = 0; t < 4; ++t)
    threads.emplace_back([t, &right] {
      right[t] = true;
      for (size_t i = 0; i < 20; ++i) {
        Buffers b({word(t + i)});
        copy<<<1, 64, 0, GPU(StreamPerThread)>>>(b.in, b.out);
        right[t] &= taintIs(b.out, {word(t + i)});
      }
    });
  for (std::thread &thread : threads)
    thread.join();
  expect("many_threads", right[0] && right[1] && right[2] && right[3]);
}

int main() {
  betweenAllKinds();
  rows();
  largeAndSparse();
  acrossStreams();
  manyThreads();
  MUST(GPU(DeviceReset)());
  CASE(copy, 1, 64, word(9), word(9));
  return finish();
}
