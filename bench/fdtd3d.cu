// Runs time steps of a star-shaped 3-D stencil on a cube, with zeros outside
// it. A block walks up through the planes. The current plane is a tile in
// shared memory, each thread keeps its column in registers, and the weights are
// in constant memory.

#include "workload.h"

#include <utility>

namespace {

constexpr int Radius = 4, Tile = 16, Padded = Tile + (2 * Radius);
constexpr float HostWeights[Radius + 1] = {0.4F, 0.05F, 0.03F, 0.015F, 0.005F};
__constant__ float Weights[Radius + 1];

template <typename T>
__host__ __device__ T at(const T *Cube, int Side, int X, int Y, int Z) {
  bool Inside = X >= 0 && Y >= 0 && Z >= 0 && X < Side && Y < Side && Z < Side;
  return Inside ? Cube[(((Z * Side) + Y) * Side) + X] : T();
}

__global__ void step(const float *In, float *Out, int Side) {
  __shared__ float Plane[Padded][Padded];
  int Left = int(blockIdx.x) * Tile, Top = int(blockIdx.y) * Tile;
  int X = Left + int(threadIdx.x), Y = Top + int(threadIdx.y);
  int Column = int(threadIdx.x) + Radius, Row = int(threadIdx.y) + Radius;
  float Line[(2 * Radius) + 1];
#pragma unroll
  for (int I = 1; I <= 2 * Radius; ++I)
    Line[I] = at(In, Side, X, Y, I - Radius - 1);

  for (int Z = 0; Z < Side; ++Z) {
#pragma unroll
    for (int I = 0; I < 2 * Radius; ++I)
      Line[I] = Line[I + 1];
    Line[Radius + Radius] = at(In, Side, X, Y, Z + Radius);

    __syncthreads();
    Plane[Row][Column] = Line[Radius];
    if (threadIdx.y < Radius) {
      Plane[Row - Radius][Column] = at(In, Side, X, Y - Radius, Z);
      Plane[Row + Tile][Column] = at(In, Side, X, Y + Tile, Z);
    }
    if (threadIdx.x < Radius) {
      Plane[Row][Column - Radius] = at(In, Side, X - Radius, Y, Z);
      Plane[Row][Column + Tile] = at(In, Side, X + Tile, Y, Z);
    }
    __syncthreads();

    float Sum = Weights[0] * Line[Radius];
#pragma unroll
    for (int D = 1; D <= Radius; ++D)
      Sum += Weights[D] * (Line[Radius - D] + Line[Radius + D] +
                           Plane[Row - D][Column] + Plane[Row + D][Column] +
                           Plane[Row][Column - D] + Plane[Row][Column + D]);
    if (X < Side && Y < Side)
      Out[(((Z * Side) + Y) * Side) + X] = Sum;
  }
}

Data<float> referenceStep(const Data<float> &In, int Side) {
  Data<float> Out;
  for (int I = 0; I < int(In.size()); ++I) {
    auto Near = [&](int X, int Y, int Z) {
      return at(In.data(), Side, (I % Side) + X, (I / Side % Side) + Y,
                (I / Side / Side) + Z);
    };
    Shadowed<float> Sum = HostWeights[0] * In[I];
    for (int D = -Radius; D <= Radius; ++D)
      if (D != 0)
        Sum = Sum + HostWeights[std::abs(D)] *
                        (Near(D, 0, 0) + Near(0, D, 0) + Near(0, 0, D));
    Out.push_back(Sum);
  }
  return Out;
}

} // namespace

int main(int Count, char **Values) {
  int Side = 27, Steps = 2;
  parseSizes(Count, Values, {{"side", &Side}, {"steps", &Steps}});
  Data<float> Cube = randomData<float>(elementCount({Side, Side, Side}), 0, 1);
  Cube[Cube.size() / 2].Secret = true;

  Buffer<float> First(Cube), Second(Cube.size());
  Buffer<float> *From = &First, *To = &Second;
  must(GPU(MemcpyToSymbol)(Weights, HostWeights, sizeof Weights));
  launchOrMeasure([&] {
    for (int I = 0; I < Steps; ++I, std::swap(From, To))
      step<<<dim3(blocksFor(Side, Tile), blocksFor(Side, Tile)),
             dim3(Tile, Tile)>>>(From->get(), To->get(), Side);
  });
  for (int I = 0; I < Steps; ++I)
    Cube = referenceStep(Cube, Side);
  return From->check("fdtd3d", Cube, 1e-5) ? 0 : 1;
}
