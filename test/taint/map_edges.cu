// Accesses that cross from one word of the taint map into the next, or from one page into the next.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

constexpr size_t kPage = 2 << 20, kWord = 32;

// Returns the start of a page, with a whole page of the same allocation on each side.
static char *allocateAroundPage() {
  char *memory = nullptr;
  MUST(GPU(Malloc)(&memory, 3 * kPage));
  MUST(GPU(Memset)(memory, 0, 3 * kPage));
  return memory + kPage + (-reinterpret_cast<uintptr_t>(memory) % kPage);
}

template <typename T> struct __attribute__((packed)) Unaligned {
  T value;
};
using Vector = unsigned __attribute__((ext_vector_type(4)));

template <typename T> __global__ void move(const char *from, char *to) {
  reinterpret_cast<Unaligned<T> *>(to)->value = reinterpret_cast<const Unaligned<T> *>(from)->value;
}
template <size_t Size> __global__ void copy(const char *from, char *to) { memcpy(to, from, Size); }

// Both sides straddle an edge at every phase. The first and the last byte are secret, and the
// destination starts either all clean or all tainted.
static bool movesExactly(void (*kernel)(const char *, char *), size_t size, char *fromEdge,
                         char *toEdge) {
  constexpr size_t kMargin = kWord;
  const size_t whole = size + 2 * kMargin;
  for (size_t before = 0; before <= size; before += 1 + size / 17)
    for (bool wasTainted : {false, true}) {
      char *from = fromEdge - before, *to = toEdge - (size - before);
      gputaint_mark(from - kMargin, whole, "input");
      gputaint_declassify(from + 1, size - 2);
      if (wasTainted)
        gputaint_mark(to - kMargin, whole, "earlier");
      else
        gputaint_declassify(to - kMargin, whole);
      kernel<<<1, 1>>>(from, to);
      MUST(GPU(DeviceSynchronize)());
      if (!taintIs(to - kMargin,
                   {bytes(wasTainted ? 0 : kMargin, kMargin + 1),
                    bytes(kMargin + size - 1, wasTainted ? whole : kMargin + size)},
                   whole))
        return false;
    }
  return true;
}

// These loads share one look-up, unless they lie in two pages.
constexpr unsigned kStride = 64, kTerms = 8;
KERNEL(strided_sum) {
  const unsigned *first = in + tid();
  unsigned sum = 0;
#pragma unroll
  for (unsigned term = 0; term < kTerms; ++term)
    sum += first[(term ^ 3) * kStride];
  out[tid()] = sum;
}

// These share one window, which is not aligned.
constexpr unsigned kWidth = 7;
KERNEL(adjacent_sum) {
  const unsigned *first = in + tid();
  unsigned sum = 0;
#pragma unroll
  for (unsigned term = 0; term < kWidth; ++term)
    sum += first[term];
  out[tid()] = sum;
}

// The threads start on both sides of the edge, and one byte near it is secret.
static bool sumsExactly(void (*kernel)(const unsigned *, unsigned *), size_t terms, size_t stride,
                        char *edge) {
  constexpr size_t kEdge = kWords / 2;
  auto *in = reinterpret_cast<unsigned *>(edge) - kEdge;
  Buffers b({});
  for (size_t secret : {kEdge - 9, kEdge - 1, kEdge, kEdge + 1, kEdge + (terms - 1) * stride}) {
    gputaint_declassify(in, 2 * kBytes);
    gputaint_mark(reinterpret_cast<char *>(in + secret) + secret % 4, 1, "input");
    kernel<<<kWords / 64, 64>>>(in, b.out);
    MUST(GPU(DeviceSynchronize)());
    Ranges expected;
    for (size_t term = 0; term < terms; ++term)
      expected.push_back(word(secret - term * stride));
    if (!taintIs(b.out, expected))
      return false;
  }
  gputaint_declassify(b.out, kBytes);
  return true;
}

int main() {
  char *from = allocateAroundPage(), *to = allocateAroundPage();
  for (size_t edge : {size_t(0), 9 * kWord}) {
    expect("four_bytes", movesExactly(move<unsigned>, 4, from + edge, to + edge));
    expect("eight_bytes", movesExactly(move<uint64_t>, 8, from + edge, to + edge));
    expect("vector", movesExactly(move<Vector>, 16, from + edge, to + edge));
    expect("short_copy", movesExactly(copy<45>, 45, from + edge, to + edge));
    expect("long_copy", movesExactly(copy<150>, 150, from + edge, to + edge));
  }
  expect("strided_sum", sumsExactly(strided_sum, kTerms, kStride, from));
  expect("adjacent_sum", sumsExactly(adjacent_sum, kWidth, 1, from));
  return finish();
}
