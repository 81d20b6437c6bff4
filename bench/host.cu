// Measures what gputaint's runtime costs the host, in microseconds: for a
// launch, for an allocation among many, and for marking and freeing a large
// allocation.

#include "workload.h"

#include <chrono>

namespace {

__global__ void nothing() {}

/// Returns the median time of a call, over 9 runs of \p Count calls. The device
/// catches up between runs.
template <typename Fn> double microseconds(int Count, Fn Call) {
  std::vector<double> Runs(9);
  for (double &Run : Runs) {
    auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Count; ++I)
      Call();
    Run = std::chrono::duration<double, std::micro>(
              std::chrono::steady_clock::now() - Start)
              .count() /
          Count;
    must(GPU(DeviceSynchronize)());
  }
  std::sort(Runs.begin(), Runs.end());
  return Runs[Runs.size() / 2];
}

void *allocate(size_t Size) {
  void *Memory = nullptr;
  must(GPU(Malloc)(&Memory, Size));
  return Memory;
}

size_t freeBytes() {
  size_t Free = 0, Total = 0;
  must(GPU(MemGetInfo)(&Free, &Total));
  return Free;
}

} // namespace

int main() {
  auto Launch = [] { nothing<<<1, 1>>>(); };
  std::printf("launch, no secret: %.2f\n", microseconds(400, Launch));
  gputaint_mark(allocate(1), 1, "secret");
  std::printf("launch, a secret: %.2f\n", microseconds(400, Launch));

  int Live = 0;
  for (int Wanted : {10000, 100000}) {
    for (; Live < Wanted; ++Live)
      allocate(512);
    std::printf("malloc and free, %d live: %.2f\n", Live,
                microseconds(100, [] { must(GPU(Free)(allocate(512))); }));
  }

  for (size_t MiB : {256, 2560}) {
    size_t Before = freeBytes(), Taken = 0;
    double Time = microseconds(1, [&] {
      void *Memory = allocate(MiB << 20);
      Taken = Before - freeBytes();
      gputaint_mark(Memory, 1 << 20, "secret");
      must(GPU(Free)(Memory));
    });
    std::printf(
        "malloc, mark 1 MiB and free, %zu MiB: %.0f, with %.2f%% more memory\n",
        MiB, Time, (100 * double(Taken) / double(MiB << 20)) - 100);
  }
  std::fflush(stdout);
  // Skip the erasure of 100,000 allocations at exit, which is not measured.
  std::_Exit(0);
}
