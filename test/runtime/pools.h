// What the tests of pools and of stale memory share.
#pragma once

#include "scenarios.h"

#ifdef LABELS
constexpr bool kHasLabels = true;
#else
constexpr bool kHasLabels = false;
#endif

constexpr const char *kTracking = "track both";
/// The size of most parts, in words and in bytes.
constexpr size_t kPartWords = 128, kPart = 4 * kPartWords;

static __global__ void move(unsigned *to, const unsigned *from) { to[tid()] = from[tid()]; }

inline unsigned *take(unsigned *at, const char *name, size_t size = kPart) {
  MUST(gputaint_pool_take(at, size, name));
  return at;
}

inline void giveBack(void *part, GPU(Stream_t) stream = nullptr) {
  MUST(gputaint_pool_return(part, stream));
}

inline size_t secretBytes(const void *at, size_t size = kPart) {
  size_t count = 0;
  accepted(gputaint_count(at, size, &count));
  return count;
}

/// Counts the words that have the value of a key. Looking is no leak.
inline size_t keyWords(const unsigned *at, size_t words = kPartWords) {
  std::vector<unsigned> copy(words);
  accepted(gputaint_allow(copy.data(), 4 * words));
  MUST(GPU(DeviceSynchronize)());
  MUST(GPU(Memcpy)(copy.data(), at, 4 * words, GPU(MemcpyDefault)));
  size_t count = 0;
  for (unsigned value : copy)
    count += value == kKey;
  return count;
}

/// Leaves no residue at exit.
inline void wipe(void *at, size_t size = kPart) {
  MUST(GPU(DeviceSynchronize)());
  MUST(GPU(Memset)(at, 0, size));
  MUST(GPU(DeviceSynchronize)());
}
