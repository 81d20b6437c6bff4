// Kernels keep labels apart, and hold each store to the labels that its place allows.
//
// TARGETS: cuda gfx942
// REQUIRES: cuda || slow
// DEFINE: %{check} = FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked:
// RUN: %emulate -O2 --gputaint-labels=on --gputaint-check=branch %s -o %t && %exits 66 %t | %{check}
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked | %{check}
// RUN: %if slow %{ %emulate -O0 --gputaint-labels=on --gputaint-check=branch --gputaint-inline=none %s -o %t \
// RUN:   && env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked | %{check} %}
// RUN: %cxx -O2 --gputaint-labels=on %s -o %t && gputaint verify %t
#include "check.h"

#include <cstring>

// Names get their labels in the order of their first use, after the two that this file declares.
enum : unsigned char { kAda = 4, kBo = 8, kCy = 16 };
constexpr const char *kNames[] = {"ada", "bo", "cy"};

// Words 0, 1 and 2 of the input belong to the three names.
struct Tenants : Buffers {
  Tenants() : Buffers({}) {
    for (unsigned index = 0; index < 3; ++index)
      MUST(gputaint_mark(in + index, 4, kNames[index]));
  }

  // The first words of the output have exactly these labels in each byte, and the rest is clean.
  void check(const char *name, const std::vector<unsigned char> &ofWords) const {
    MUST(GPU(DeviceSynchronize)());
    std::vector<unsigned char> expected(kBytes);
    for (size_t byte = 0; byte < 4 * ofWords.size(); ++byte)
      expected[byte] = ofWords[byte / 4];
    expect(name, taintOf(out) == expected);
  }
};

KERNEL(overwritten) {
  auto *shared = static_cast<volatile unsigned *>(out);
  shared[0] = in[0];
  shared[0] = in[1];
  out[1] = in[0] + in[2];
}

KERNEL(added_by_rivals) {
  __shared__ unsigned sum;
  sum = 0;
  __syncthreads();
  atomicAdd(out, in[tid()]);
  atomicAdd(&sum, in[tid() % 2]);
  __syncthreads();
  if (tid() == 0)
    out[1] = sum;
}

KERNEL(voted) {
  int count = __syncthreads_count(in[tid() + 1] & 1);
  if (tid() == 0)
    out[0] = count;
}

KERNEL(copied_at_length) { memcpy(out, in, 4 * in[8] - 224); }

__global__ void declared(const unsigned *in, GPUTAINT_SECRET const unsigned *pin, unsigned *out) {
  out[0] = pin[0];
  out[1] = gputaint::secret(in[9]) + in[1];
}

static void checkDeclared() {
  Tenants t;
  declared<<<1, 1>>>(t.in, t.in + 100, t.out);
  size_t ofPin = 0, ofBo = 0;
  MUST(gputaint_count_named(t.out, kBytes, "pin", &ofPin));
  MUST(gputaint_count_named(t.out, kBytes, "bo", &ofBo));
  std::vector<unsigned char> taint = taintOf(t.out);
  expect("declared", ofPin == 4 && ofBo == 4 && __builtin_popcount(taint[0]) == 1 &&
                         __builtin_popcount(taint[4]) == 2 && (taint[0] & taint[4]) == 0);
}

template <typename T> __global__ void deliver(const T *from, T *to) { *to = *from; }

struct Unaligned {
  char bytes[11];
};

// Of a store to Ada's place, one byte also has Bo's secret, and one has Cy's alone.
template <typename T> static void checkCrossing(const char *name, size_t offset, bool blocked) {
  Buffers b({});
  char *from = reinterpret_cast<char *>(b.in), *to = reinterpret_cast<char *>(b.out) + offset;
  MUST(GPU(Memset)(from, 1, sizeof(T)));
  MUST(gputaint_mark(from, sizeof(T) - 1, "ada"));
  MUST(gputaint_allow_only(b.out, kBytes, "ada"));
  auto run = [&] {
    size_t before = gputaint_findings();
    deliver<<<1, 1>>>(reinterpret_cast<T *>(from), reinterpret_cast<T *>(to));
    MUST(GPU(DeviceSynchronize)());
    return gputaint_findings() > before;
  };
  bool isSilent = !run();
  MUST(gputaint_mark(from + 1, 1, "bo"));
  MUST(gputaint_mark(from + sizeof(T) - 1, 1, "cy"));
  bool isReported = run();

  std::vector<unsigned char> labels(sizeof(T), kAda), values(sizeof(T), 1), arrived(sizeof(T));
  labels[1] = blocked ? 0 : kAda | kBo;
  labels.back() = blocked ? 0 : kCy;
  values[1] = values.back() = !blocked;
  bool isExact = taintOf(to, sizeof(T)) == labels;
  gputaint_declassify(to, sizeof(T));
  MUST(GPU(Memcpy)(arrived.data(), to, sizeof(T), GPU(MemcpyDeviceToHost)));
  expect(name, isSilent && isReported && isExact && arrived == values);
}

KERNEL(printed) { printf("%u\n", in[2] + out[0]); }

KERNEL(branched) {
  if (in[1] == 0)
    atomicAdd(out, 1);
}

int main(int count, char **) {
  Tenants a, b, c, d;
  overwritten<<<1, 1>>>(a.in, a.out);
  a.check("overwritten", {kBo, kAda | kCy});
  added_by_rivals<<<1, 3>>>(b.in, b.out);
  b.check("added_by_rivals", {kAda | kBo | kCy, kAda | kBo});
  voted<<<1, 64>>>(c.in, c.out);
  c.check("voted", {kBo | kCy});
  copied_at_length<<<1, 1>>>(d.in, d.out);
  d.check("copied_at_length", {kAda, kBo, kCy});
  checkDeclared();

  // CHECK-COUNT-3: leak-to-other
  checkCrossing<unsigned>("word", 0, count > 1);
  checkCrossing<uint4>("four_words", 16, count > 1);
  checkCrossing<Unaligned>("across_blocks", 250, count > 1);

  Tenants e;
  // CHECK: leak-to-printf
  // CHECK-NOT: {{"ada"|"bo"}}
  // CHECK: "cy"
  // CHECK-NOT: {{"ada"|"bo"}}
  printed<<<1, 1>>>(e.in, e.out);
  MUST(GPU(DeviceSynchronize)());
  // CHECK: secret-branch
  // CHECK-NOT: {{"ada"|"cy"}}
  // CHECK: "bo"
  branched<<<1, 1>>>(e.in, e.out);
  MUST(GPU(DeviceSynchronize)());
  // CHECK: DONE
  return finish();
}
