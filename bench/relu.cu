// Leaky ReLU. The kernel does almost nothing, so the fixed costs of tracking
// and erasure weigh most here.

#include "workload.h"

namespace {

constexpr float NegativeSlope = 0.01F;

__global__ void relu(const float *In, float *Out, unsigned Count, float Slope) {
  unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (I < Count)
    Out[I] = In[I] > 0 ? In[I] : In[I] * Slope;
}

} // namespace

int main(int Count, char **Values) {
  int Elements = 10000;
  parseSizes(Count, Values, {{"elements", &Elements}});
  Data<float> Input = randomData<float>(Elements, -1, 1);
  Input[Elements / 2].Secret = true;
  Data<float> Expected = Input;
  for (Shadowed<float> &X : Expected)
    X.Value *= X.Value > 0 ? 1 : NegativeSlope;

  Buffer<float> In(Input), Out(Elements);
  launchOrMeasure([&] {
    relu<<<blocksFor(Elements, 256), 256>>>(In.get(), Out.get(), Elements,
                                            NegativeSlope);
  });
  return Out.check("relu", Expected) ? 0 : 1;
}
