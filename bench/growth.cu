// Usage: growth CASE SIZE
//
// Each case is a pattern of work whose cost in gputaint's runtime must grow no
// faster than its size. growth.py times the cases.
#include "../test/portable.h"

#include <gputaint.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

__global__ void copy(const unsigned *In, unsigned *Out) { *Out = *In; }

__global__ void stripe(const unsigned *Secret, unsigned *Out, size_t Words) {
  const unsigned Value = *Secret & 0x00ff00ff;
  for (size_t I = (size_t(blockIdx.x) * blockDim.x) + threadIdx.x; I < Words;
       I += size_t(gridDim.x) * blockDim.x)
    Out[I] = Value;
}

unsigned *Key, Host;

void must(int Status) {
  if (Status != 0) {
    std::printf("a call failed with status %d\n", Status);
    std::exit(1);
  }
}

unsigned *allocate(size_t Size) {
  unsigned *Memory;
  must(GPU(Malloc)(&Memory, Size));
  return Memory;
}

void leak(const unsigned *From) {
  must(GPU(Memcpy)(&Host, From, 4, GPU(MemcpyDeviceToHost)));
}

unsigned *copyOfKey() {
  unsigned *Twin = allocate(4);
  must(GPU(Memcpy)(Twin, Key, 4, GPU(MemcpyDeviceToDevice)));
  return Twin;
}

/// Makes every other byte of a buffer secret. The size is in KiB.
void stripes(size_t Kibibytes) {
  unsigned *Out = allocate(Kibibytes << 10);
  stripe<<<64, 256>>>(Key, Out, Kibibytes << 8);
  leak(Out);
}

/// Writes each new buffer from the last, as a decoding loop does.
void chain(size_t Steps) {
  for (size_t Step = 0; Step < Steps; ++Step) {
    unsigned *Next = allocate(4);
    copy<<<1, 1>>>(Key, Next);
    must(GPU(Free)(Key));
    Key = Next;
  }
  leak(Key);
}

/// Marks one host buffer again for each request, under that request's name.
void names(size_t Requests) {
  for (size_t Request = 0; Request < Requests; ++Request) {
    must(gputaint_mark(&Host, 4,
                       ("request " + std::to_string(Request)).c_str()));
    must(GPU(Memcpy)(Key, &Host, 4, GPU(MemcpyHostToDevice)));
  }
  leak(Key);
}

/// Keeps many allocations alive until the exit, each with a secret.
void allocations(size_t Count) {
  for (size_t I = 1; I < Count; ++I)
    copyOfKey();
  leak(copyOfKey());
}

/// Allocates and leaks with a call stack that is different for each path.
__attribute__((noinline)) void walk(size_t Path) {
  static volatile int Turn;
  if (Path <= 1) {
    leak(copyOfKey());
  } else if (Path % 2) {
    walk(Path / 2);
    Turn = Turn + 1;
  } else {
    Turn = 2;
    walk(Path / 2);
    asm volatile("");
  }
}

void stacks(size_t Count) {
  // The leading bit gives all paths the same depth.
  for (size_t Path = 0; Path < Count; ++Path)
    walk(Path | 1 << 20);
}

} // namespace

int main(int argc, char **argv) {
  const struct {
    std::string Name;
    void (*Run)(size_t);
  } Cases[] = {{"stripes", stripes},
               {"chain", chain},
               {"names", names},
               {"allocations", allocations},
               {"stacks", stacks}};
  for (const auto &Each : Cases)
    if (argc == 3 && Each.Name == argv[1]) {
      Key = allocate(4);
      must(gputaint_mark(Key, 4, "key"));
      Each.Run(std::strtoul(argv[2], nullptr, 10));
      return 0;
    }
  std::puts("usage: growth stripes|chain|names|allocations|stacks SIZE");
  return 2;
}
