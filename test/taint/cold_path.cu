// The cold path of a store does the same whether it is inline or shared: it taints, cleans, reports
// and withholds exactly the right bytes, also where the store crosses two words of the taint map.
//
// TARGETS: cuda gfx942
// DEFINE: %{check} = FileCheck %s --implicit-check-not=FAIL
// RUN: %emulate -O2 --gputaint-inline=none %s -o %t && %exits 66 %t | %{check}
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked | %{check}
// RUN: %if cuda %{ %emulate -O2 %s -o %t \
// RUN:   && env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t blocked | %{check} %}
#include "check.h"

#include <cstring>

using Vector = unsigned __attribute__((ext_vector_type(4)));
struct __attribute__((packed)) Unaligned {
  Vector value;
};
using Kernel = void (*)(const unsigned *, char *);

// Each of these moves the first 16 bytes of the input.
__global__ void vector(const unsigned *in, char *to) {
  reinterpret_cast<Unaligned *>(to)->value = *reinterpret_cast<const Vector *>(in);
}
__global__ void joined(const unsigned *in, char *to) {
  unsigned a = in[0], b = in[1], c = in[2], d = in[3];
  memcpy(to, &a, 4), memcpy(to + 4, &b, 4), memcpy(to + 8, &c, 4), memcpy(to + 12, &d, 4);
}
__global__ void copy(const unsigned *in, char *to) { memcpy(to, in, 16); }
__global__ void each_byte(const unsigned *in, char *to) {
  for (unsigned i = 0; i < 16; ++i)
    static_cast<volatile char *>(to)[i] = reinterpret_cast<const char *>(in)[i];
}

constexpr size_t kSize = 64;
constexpr size_t kSecrets[] = {0, 6, 7, 15};

static Ranges secretsAt(size_t start) {
  Ranges all;
  for (size_t at : kSecrets)
    all.push_back(bytes(start + at, start + at + 1));
  return all;
}

static void launch(Kernel kernel, const Buffers &b, void *memory, size_t start) {
  kernel<<<1, 1>>>(b.in, static_cast<char *>(memory) + start);
  MUST(GPU(DeviceSynchronize)());
}

static bool taintsAndCleans(Kernel kernel, const Buffers &b, size_t start) {
  gputaint_mark(b.out, kSize, "earlier");
  launch(kernel, b, b.out, start);
  Ranges expected = secretsAt(start);
  expected.insert(expected.end(), {bytes(0, start), bytes(start + 16, kSize)});
  bool cleans = taintIs(b.out, expected);
  gputaint_declassify(b.out, kSize);
  launch(kernel, b, b.out, start);
  return cleans && taintIs(b.out, secretsAt(start));
}

static bool arrives(Kernel kernel, const Buffers &b, char *pinned, size_t start, bool blocked) {
  char expected[kSize];
  std::memset(expected, 1, kSize);
  std::memset(pinned, 1, kSize);
  gputaint_declassify(pinned, kSize);
  std::memset(expected + start, 0x55, 16);
  for (size_t at : kSecrets)
    expected[start + at] = blocked ? 0 : 0x55;
  launch(kernel, b, pinned, start);
  return std::memcmp(pinned, expected, kSize) == 0 &&
         taintIs(pinned, blocked ? Ranges() : secretsAt(start), kSize);
}

int main(int count, char **) {
  Buffers b({});
  MUST(GPU(Memset)(b.in, 0x55, 16));
  for (size_t at : kSecrets)
    gputaint_mark(reinterpret_cast<char *>(b.in) + at, 1, "input");
  char *pinned = nullptr;
  MUST(allocatePinned(&pinned, kSize));

  // CHECK: leak-to-mapped
  // CHECK-NEXT: #0 vector {{.*}}cold_path.cu:22
  // CHECK-COUNT-3: gputaint: {{.*}}leak-to-mapped
  // CHECK: DONE
  for (Kernel kernel : {vector, joined, copy, each_byte}) {
    bool inDevice = true, inHost = true;
    for (size_t start = 16; start <= 32; ++start) {
      inDevice &= taintsAndCleans(kernel, b, start);
      inHost &= arrives(kernel, b, pinned, start, count > 1);
    }
    expect("device_memory", inDevice);
    expect("pinned_memory", inHost);
  }
  return finish();
}
