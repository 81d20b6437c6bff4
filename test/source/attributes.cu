// The attributes and the device API work wherever C++ lets one write them.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O0 %s -o %t && %exits 66 %t > %t.0
// RUN: %emulate -O2 %s -o %t && %exits 66 %t > %t.2
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked: < %t.0
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked: < %t.2
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %exits 1 %t | grep VALUE > %t.values
// RUN: grep VALUE %t.0 | diff - %t.values && grep VALUE %t.2 | diff - %t.values
// RUN: %cxx -O2 %s -o %t && gputaint verify %t
#include "check.h"

struct Key {
  unsigned words[3];
};

__global__ void by_value(GPUTAINT_SECRET Key key, GPUTAINT_SECRET char tag, Key nonce,
                         unsigned *out) {
  out[0] = key.words[tid() + 2];
  out[1] = nonce.words[tid()];
  out[2] = static_cast<unsigned char>(tag);
}

// Only what is read through the secret pointer is secret, though both name one buffer.
__device__ __noinline__ unsigned second(const unsigned *words) { return words[1]; }
__device__ unsigned viaCallee(GPUTAINT_SECRET const unsigned *key) { return second(key); }
KERNEL(through_callee) {
  out[0] = viaCallee(in);
  out[1] = in[1];
  out[2] = second(in);
}

__device__ unsigned either(GPUTAINT_SECRET const unsigned *key, const unsigned *other, bool first) {
  return *(first ? key : other);
}
KERNEL(chosen_pointer) { out[tid()] = either(in, in, tid() == 1); }

struct View {
  const unsigned *data;
};
__device__ __noinline__ unsigned front(const View &view) { return *view.data; }
__device__ unsigned viaMemory(GPUTAINT_SECRET const unsigned *key) { return front({key + 7}); }
KERNEL(pointer_in_memory) {
  out[0] = viaMemory(in);
  out[1] = front({in + 100});
}

template <typename T> __device__ T doubled(GPUTAINT_SECRET T x) { return x + x; }
struct Cipher {
  __device__ unsigned mix(GPUTAINT_SECRET const unsigned &key) const { return key ^ salt; }
  GPUTAINT_DECLASSIFY __device__ unsigned tag(unsigned x) const { return x * salt; }
  unsigned salt;
};
KERNEL(templates_members_lambdas) {
  const Cipher cipher{in[2]};
  auto lambda = [](GPUTAINT_SECRET unsigned x, unsigned y) { return make_uint2(x, y); };
  out[0] = doubled(in[1]);
  out[1] = cipher.mix(in[3]);
  out[2] = cipher.tag(in[0]);
  out[3] = lambda(in[4], in[5]).x;
  out[4] = lambda(in[4], in[5]).y;
  out[5] = in[1] + in[3] + in[4];
}

__device__ void put(unsigned *to, unsigned value) { *to = value; }
GPUTAINT_DECLASSIFY __device__ void publish(unsigned *to, unsigned value) { put(to, value); }
GPUTAINT_DECLASSIFY __device__ unsigned same(unsigned value) { return value; }
KERNEL(declassified_stores) {
  publish(out, in[0]);
  put(out + 1, in[0]);
  out[2] = same(in[0]);
}

KERNEL(device_api) {
  const Key key = gputaint::secret(Key{{1, 2, 3}});
  out[0] = key.words[1];
  out[1] = gputaint::declassify(key).words[2];
  // Without tracking, is_tainted() is false, and the value must be the same.
  out[2] = gputaint::is_tainted(in[0]) ? in[0] : 3;
  out[3] = gputaint::is_tainted(in[1]) ? in[0] : in[1];
}

GPUTAINT_SECRET __constant__ const unsigned kTable[2] = {5, 6};
GPUTAINT_SECRET __device__ volatile unsigned counter = 1;
KERNEL(variables) {
  out[0] = kTable[0];
  out[1] = kTable[1] == 6 ? in[1] : in[2];
  counter = 3;
  out[2] = counter;
  out[3] = in[1];
}

__device__ __noinline__ void append(unsigned *log, unsigned value) { log[1] = value; }
__global__ void logTo(const unsigned *in, GPUTAINT_SINK unsigned *log, unsigned *alias, int which) {
  alias[0] = in[0];
  append(log, in[which]);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  {
    Buffers b({});
    by_value<<<1, 1>>>({{1, 2, 3}}, 'x', {{4, 5, 6}}, b.out);
    b.check("by_value", {word(0), bytes(8, 9)});
  }
  CASE(through_callee, 1, 1, word(9), word(0));
  CASE(chosen_pointer, 1, 3, word(9), word(1));
  CASE(pointer_in_memory, 1, 1, word(9), word(0));
  CASE(templates_members_lambdas, 1, 1, word(0), words(0, 2), word(3));
  CASE(declassified_stores, 1, 1, word(0), word(1));
  CASE(device_api, 1, 1, word(0), word(0), word(2));
  CASE(variables, 1, 1, word(9), words(0, 3));

  Buffers b({word(0)});
  logTo<<<1, 1>>>(b.in, b.out, b.out, 1);
  expect("a_clean_store_and_an_alias_are_silent", gputaint_findings() == 0);
  // CHECK: PASS a_clean_store_and_an_alias_are_silent
  // CHECK-NEXT: leak-to-sink: 4 secret bytes
  // CHECK-NEXT: #0 append
  logTo<<<1, 1>>>(b.in, b.out, b.out, 0);
  expect("a_callee_stores_through_the_sink", gputaint_findings() == 1);
  // CHECK: DONE
  return finish();
}
