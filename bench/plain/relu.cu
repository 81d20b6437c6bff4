// Leaky ReLU, with one load and one store for each thread.

#include "../workload.h"

namespace {

__global__ void relu(const float *In, float *Out, unsigned Count, float Slope) {
  unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (I >= Count)
    return;
  float X = In[I];
  Out[I] = X > 0 ? X : X * Slope;
}

} // namespace

int main() {
  constexpr unsigned Count = 131072;
  constexpr float Slope = 0.1F;
  Data<float> Input = randomData<float>(Count, -1, 1);
  Input[Count / 2].Secret = true;
  Data<float> Expected = Input;
  for (Shadowed<float> &X : Expected)
    X.Value *= X.Value > 0 ? 1 : Slope;

  Buffer<float> In(Input), Out(Count);
  launchOrMeasure(
      [&] { relu<<<Count / 256, 256>>>(In.get(), Out.get(), Count, Slope); });
  return Out.check("relu", Expected) ? 0 : 1;
}
