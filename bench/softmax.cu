// Computes the softmax of each row, with a group of 32 lanes for each.

#include "lanes.h"

namespace {

constexpr int RowsPerBlock = 4;

__global__ void softmax(const float *In, float *Out, int Width) {
  int Lane = int(threadIdx.x % Lanes);
  int First = int((blockIdx.x * RowsPerBlock) + (threadIdx.x / Lanes)) * Width;
  float Most = -INFINITY, Sum = 0;
  for (int I = Lane; I < Width; I += Lanes)
    Most = fmaxf(Most, In[First + I]);
  Most = maxOfLanes(Most);
  for (int I = Lane; I < Width; I += Lanes)
    Sum += expf(In[First + I] - Most);
  Sum = sumOfLanes(Sum);
  for (int I = Lane; I < Width; I += Lanes)
    Out[First + I] = expf(In[First + I] - Most) / Sum;
}

} // namespace

int main(int Count, char **Values) {
  int Rows = 12, Width = 300;
  parseSizes(Count, Values, {{"rows", &Rows}, {"width", &Width}});
  unsigned Blocks = blocksFor(Rows, RowsPerBlock);
  Data<float> Table = randomData<float>(
      elementCount({int(Blocks), RowsPerBlock, Width}), -3, 3);
  Table[Table.size() / 2].Secret = true;

  Buffer<float> In(Table), Out(Table.size());
  launchOrMeasure([&] {
    softmax<<<Blocks, RowsPerBlock * Lanes>>>(In.get(), Out.get(), Width);
  });
  for (size_t First = 0; First < Table.size(); First += Width)
    softmaxOf(&Table[First], Width);
  return Out.check("softmax", Table, 1e-5) ? 0 : 1;
}
