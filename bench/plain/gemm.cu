// Multiplies square matrices through tiles in shared memory, with a thread for
// each element of the product.

#include "../workload.h"

namespace {

constexpr int Tile = 16;

__global__ void gemm(const float *A, const float *B, float *C, int Side) {
  __shared__ float Left[Tile][Tile], Right[Tile][Tile];
  int X = int(threadIdx.x), Y = int(threadIdx.y);
  int Row = int(blockIdx.y * Tile) + Y, Column = int(blockIdx.x * Tile) + X;
  float Sum = 0;
  for (int First = 0; First < Side; First += Tile) {
    Left[Y][X] = A[(Row * Side) + First + X];
    Right[Y][X] = B[((First + Y) * Side) + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[Y][K] * Right[K][X];
    __syncthreads();
  }
  C[(Row * Side) + Column] = Sum;
}

} // namespace

int main() {
  constexpr int Side = 128, Count = Side * Side;
  Data<float> Left = randomData<float>(Count, -1, 1),
              Right = randomData<float>(Count, -1, 1), Expected(Count);
  Left[(Count / 2) + 1].Secret = true;
  for (int I = 0; I < Count; ++I)
    for (int K = 0; K < Side; ++K)
      Expected[I] = Expected[I] + (Left[(I / Side * Side) + K] *
                                   Right[(K * Side) + (I % Side)]);

  Buffer<float> A(Left), B(Right), C(Count);
  launchOrMeasure([&] {
    gemm<<<dim3(Side / Tile, Side / Tile), dim3(Tile, Tile)>>>(A.get(), B.get(),
                                                               C.get(), Side);
  });
  return C.check("gemm", Expected, 1e-4) ? 0 : 1;
}
