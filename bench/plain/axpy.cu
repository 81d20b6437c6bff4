// Y = A * X + Y, in place, with four floats for each thread.

#include "../workload.h"

namespace {

__global__ void axpy(int Count, float A, const float4 *X, float4 *Y) {
  int I = int((blockIdx.x * blockDim.x) + threadIdx.x);
  if (I >= Count)
    return;
  float4 Term = X[I], Sum = Y[I];
  Y[I] = make_float4((A * Term.x) + Sum.x, (A * Term.y) + Sum.y,
                     (A * Term.z) + Sum.z, (A * Term.w) + Sum.w);
}

} // namespace

int main() {
  constexpr int Vectors = 32768, Count = 4 * Vectors;
  constexpr float A = 2;
  Data<float> Terms = randomData<float>(Count, -1, 1),
              Sums = randomData<float>(Count, -1, 1), Expected(Count);
  Terms[(Count / 2) + 1].Secret = true;
  for (int I = 0; I < Count; ++I)
    Expected[I] = (Terms[I] * A) + Sums[I];

  Buffer<float> X(Terms), Y(Sums);
  launchOrMeasure([&] {
    axpy<<<Vectors / 256, 256>>>(Vectors, A,
                                 reinterpret_cast<const float4 *>(X.get()),
                                 reinterpret_cast<float4 *>(Y.get()));
  });
  return Y.check("axpy", Expected) ? 0 : 1;
}
