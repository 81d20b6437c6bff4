// growth CASE SIZE: work whose cost in the runtime must grow no faster than its
// size. growth.py times it.
#include "../test/portable.h"

#include <gputaint.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void copy(const unsigned *in, unsigned *out) { *out = *in; }

__global__ void stripe(const unsigned *key, unsigned *out, size_t words) {
  const unsigned value = *key & 0x00ff00ff;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < words;
       i += gridDim.x * blockDim.x)
    out[i] = value;
}

static unsigned *key, host;

static void must(int status) {
  if (status != 0) {
    std::printf("a call failed with status %d\n", status);
    std::exit(1);
  }
}

static unsigned *allocate(size_t size) {
  unsigned *memory;
  must(GPU(Malloc)(&memory, size));
  return memory;
}

static void leak(const unsigned *from) {
  must(GPU(Memcpy)(&host, from, 4, GPU(MemcpyDeviceToHost)));
}

static unsigned *copyOfKey() {
  unsigned *twin = allocate(4);
  must(GPU(Memcpy)(twin, key, 4, GPU(MemcpyDeviceToDevice)));
  return twin;
}

/// Makes every other byte of a buffer of that many KiB secret.
static void stripes(size_t kibibytes) {
  unsigned *out = allocate(kibibytes << 10);
  stripe<<<64, 256>>>(key, out, kibibytes << 8);
  leak(out);
}

/// Writes each new buffer from the last, as a decoding loop does.
static void chain(size_t steps) {
  for (size_t step = 0; step < steps; ++step) {
    unsigned *next = allocate(4);
    copy<<<1, 1>>>(key, next);
    must(GPU(Free)(key));
    key = next;
  }
  leak(key);
}

/// Marks one host buffer again for each request, under that request's name.
static void names(size_t requests) {
  for (size_t request = 0; request < requests; ++request) {
    must(gputaint_mark(&host, 4,
                       ("request " + std::to_string(request)).c_str()));
    must(GPU(Memcpy)(key, &host, 4, GPU(MemcpyHostToDevice)));
  }
  leak(key);
}

/// Keeps that many allocations alive until the exit, each with a secret.
static void allocations(size_t count) {
  for (size_t i = 1; i < count; ++i)
    copyOfKey();
  leak(copyOfKey());
}

/// Allocates and leaks with a call stack that is different for each path.
__attribute__((noinline)) static void walk(size_t path) {
  static volatile int turn;
  if (path <= 1) {
    leak(copyOfKey());
  } else if (path % 2) {
    walk(path / 2);
    turn = turn + 1;
  } else {
    turn = 2;
    walk(path / 2);
    asm volatile("");
  }
}

static void stacks(size_t count) {
  // The leading bit gives all paths the same depth.
  for (size_t path = 0; path < count; ++path)
    walk(path | 1 << 20);
}

int main(int argc, char **argv) {
  const struct {
    std::string name;
    void (*run)(size_t);
  } cases[] = {{"stripes", stripes},
               {"chain", chain},
               {"names", names},
               {"allocations", allocations},
               {"stacks", stacks}};
  for (const auto &each : cases)
    if (argc == 3 && each.name == argv[1]) {
      key = allocate(4);
      must(gputaint_mark(key, 4, "key"));
      each.run(std::strtoul(argv[2], nullptr, 10));
      return 0;
    }
  std::puts("usage: growth stripes|chain|names|allocations|stacks SIZE");
  return 2;
}
