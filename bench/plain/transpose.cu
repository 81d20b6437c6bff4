// Transposes a square matrix through padded tiles in shared memory.

#include "../workload.h"

namespace {

constexpr int Tile = 32, RowsAtOnce = 8;

__global__ void transpose(int Side, const float *In, float *Out) {
  __shared__ float Staged[Tile][Tile + 1];
  for (int Row = int(threadIdx.y); Row < Tile; Row += RowsAtOnce)
    Staged[Row][threadIdx.x] = In[(((blockIdx.y * Tile) + Row) * Side) +
                                  (blockIdx.x * Tile) + threadIdx.x];
  __syncthreads();
  for (int Row = int(threadIdx.y); Row < Tile; Row += RowsAtOnce)
    Out[(((blockIdx.x * Tile) + Row) * Side) + (blockIdx.y * Tile) +
        threadIdx.x] = Staged[threadIdx.x][Row];
}

} // namespace

int main() {
  constexpr int Side = 384, Count = Side * Side;
  Data<float> Input = randomData<float>(Count, -1, 1), Expected(Count);
  Input[(Count / 2) + 1].Secret = true;
  for (int I = 0; I < Count; ++I)
    Expected[(I % Side * Side) + (I / Side)] = Input[I];

  Buffer<float> In(Input), Out(Count);
  launchOrMeasure([&] {
    transpose<<<dim3(Side / Tile, Side / Tile), dim3(Tile, RowsAtOnce)>>>(
        Side, In.get(), Out.get());
  });
  return Out.check("transpose", Expected) ? 0 : 1;
}
