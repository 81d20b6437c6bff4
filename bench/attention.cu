// Causal attention with an online softmax. A group of 32 lanes takes one query,
// so a secret value taints its own feature of that token and the later ones.

#include "lanes.h"

namespace {

constexpr int Features = Lanes, QueriesPerBlock = 4;

__global__ void attend(const float *Q, const float *K, const float *V,
                       float *Out, int Tokens) {
  int Query = int((blockIdx.x * QueriesPerBlock) + (threadIdx.x / Lanes));
  int Feature = int(threadIdx.x % Lanes), Own = (Query * Features) + Feature;
  float Asked = Q[Own], Most = -INFINITY, Total = 0, Sum = 0;
  for (int Key = Query / Tokens * Tokens; Key <= Query; ++Key) {
    float Score = sumOfLanes(Asked * K[(Key * Features) + Feature]);
    float Before = Most;
    Most = fmaxf(Most, Score);
    float Decay = expf(Before - Most), Weight = expf(Score - Most);
    Total = (Total * Decay) + Weight;
    Sum = (Sum * Decay) + (Weight * V[(Key * Features) + Feature]);
  }
  Out[Own] = Sum / Total;
}

} // namespace

int main(int Count, char **Values) {
  int Heads = 2, Tokens = 24;
  parseSizes(Count, Values, {{"heads", &Heads}, {"tokens", &Tokens}});
  Tokens = int(blocksFor(Tokens, QueriesPerBlock)) * QueriesPerBlock;
  size_t Size = elementCount({Heads, Tokens, Features});
  Data<float> Queries = randomData<float>(Size, -1, 1),
              Keys = randomData<float>(Size, -1, 1),
              Contents = randomData<float>(Size, -1, 1), Expected(Size);
  Contents[Size / 3].Secret = true;

  Buffer<float> Q(Queries), K(Keys), V(Contents), Out(Size);
  launchOrMeasure([&] {
    attend<<<Heads * Tokens / QueriesPerBlock, QueriesPerBlock * Lanes>>>(
        Q.get(), K.get(), V.get(), Out.get(), Tokens);
  });
  for (size_t Query = 0; Query < Size / Features; ++Query) {
    size_t First = Query / Tokens * Tokens;
    Data<float> Weights(Query - First + 1);
    for (size_t I = 0; I < Weights.size() * Features; ++I)
      Weights[I / Features] =
          Weights[I / Features] + Queries[(Query * Features) + (I % Features)] *
                                      Keys[(First * Features) + I];
    softmaxOf(Weights.data(), int(Weights.size()));
    for (size_t I = 0; I < Weights.size() * Features; ++I) {
      Shadowed<float> &Sum = Expected[(Query * Features) + (I % Features)];
      Sum = Sum + Weights[I / Features] * Contents[(First * Features) + I];
    }
  }
  return Out.check("attention", Expected, 1e-4) ? 0 : 1;
}
