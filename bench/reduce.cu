// Sums each block's values, with shuffles and shared memory.

#include "lanes.h"

namespace {

constexpr int Threads = 256, PerBlock = 16 * Threads;

__global__ void reduce(const float *In, float *Out) {
  __shared__ float Partial[Threads / Lanes];
  float Sum = 0;
  for (unsigned I = threadIdx.x; I < PerBlock; I += Threads)
    Sum += In[(blockIdx.x * PerBlock) + I];
  Sum = sumOfLanes(Sum);
  if (threadIdx.x % Lanes == 0)
    Partial[threadIdx.x / Lanes] = Sum;
  __syncthreads();
  if (threadIdx.x != 0)
    return;
  for (int I = 1; I < Threads / Lanes; ++I)
    Sum += Partial[I];
  Out[blockIdx.x] = Sum;
}

} // namespace

int main(int Count, char **Values) {
  int Blocks = 5;
  parseSizes(Count, Values, {{"blocks", &Blocks}});
  Data<float> Input = randomData<float>(elementCount({Blocks, PerBlock}), 0, 1),
              Sums(Blocks);
  Input[Input.size() / 2].Secret = true;

  Buffer<float> In(Input), Out(Blocks);
  launchOrMeasure([&] { reduce<<<Blocks, Threads>>>(In.get(), Out.get()); });
  for (size_t I = 0; I < Input.size(); ++I)
    Sums[I / PerBlock] = Sums[I / PerBlock] + Input[I];
  return Out.check("reduce", Sums, 1e-4) ? 0 : 1;
}
