// Multiplies matrices through tiles in shared memory. One secret element taints
// one row of the product.

#include "workload.h"

namespace {

constexpr int Tile = 16;

__global__ void multiply(const float *A, const float *B, float *C, int Side) {
  __shared__ float Left[Tile][Tile], Right[Tile][Tile];
  int X = int(threadIdx.x), Y = int(threadIdx.y);
  int Row = (int(blockIdx.y) * Tile) + Y, Column = (int(blockIdx.x) * Tile) + X;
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

int main(int Count, char **Values) {
  int Side = 48;
  parseSizes(Count, Values, {{"side", &Side}});
  unsigned Tiles = blocksFor(Side, Tile);
  Side = int(Tiles) * Tile;
  size_t Size = elementCount({Side, Side});
  Data<float> Left = randomData<float>(Size, -1, 1),
              Right = randomData<float>(Size, -1, 1), Product(Size);
  Left[Size / 2].Secret = true;

  Buffer<float> A(Left), B(Right), C(Size);
  launchOrMeasure([&] {
    multiply<<<dim3(Tiles, Tiles), dim3(Tile, Tile)>>>(A.get(), B.get(),
                                                       C.get(), Side);
  });
  for (size_t I = 0; I < Size; ++I)
    for (size_t K = 0; K < size_t(Side); ++K)
      Product[I] = Product[I] +
                   Left[(I / Side * Side) + K] * Right[(K * Side) + (I % Side)];
  return C.check("gemm", Product, 1e-4) ? 0 : 1;
}
