// Measures how many threads a second the emulator runs on each core.

#include "workload.h"

#include <algorithm>
#include <chrono>

namespace {

__global__ void elementwise(const float *In, float *Out) {
  unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  Out[I] = (2 * In[I]) + 1;
}

__global__ void withBarrier(const float *In, float *Out) {
  __shared__ float Tile[256];
  unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  Tile[threadIdx.x] = In[I];
  __syncthreads();
  Out[I] = Tile[blockDim.x - 1 - threadIdx.x];
}

void measure(const char *Name, void (*Kernel)(const float *, float *),
             unsigned Blocks) {
  constexpr int Runs = 9;
  Buffer<float> In(Blocks * size_t(256)), Out(Blocks * size_t(256));
  gputaint_mark(In.get(), Blocks * (256 * sizeof(float)), "input");
  int Processors = 0;
  must(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  std::vector<double> Rates;
  // The first launch compiles the kernel, and is not counted.
  for (int Run = 0; Run <= Runs; ++Run) {
    auto Start = std::chrono::steady_clock::now();
    Kernel<<<Blocks, 256>>>(In.get(), Out.get());
    must(cudaGetLastError());
    must(cudaDeviceSynchronize());
    std::chrono::duration<double, std::micro> Taken =
        std::chrono::steady_clock::now() - Start;
    if (Run != 0)
      Rates.push_back(Blocks * 256.0 / Taken.count() / Processors);
  }
  std::sort(Rates.begin(), Rates.end());
  std::printf("%s: %.1f million threads a second on each of %d processors "
              "(%.1f to %.1f)\n",
              Name, Rates[Runs / 2], Processors, Rates.front(), Rates.back());
}

} // namespace

int main(int Count, char **Values) {
  int Threads = 1 << 24;
  parseSizes(Count, Values, {{"threads", &Threads}});
  measure("element-wise", elementwise, blocksFor(Threads, 256));
  measure("one barrier", withBarrier, blocksFor(Threads, 256 * 8));
}
