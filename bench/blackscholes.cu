// Prices European call and put options. The kernel has three loads and two
// stores around much arithmetic, which costs nothing to track.

#include "workload.h"

namespace {

constexpr float Rate = 0.02F, Volatility = 0.3F;

/// The cumulative normal distribution, by formula 26.2.17 of Abramowitz and
/// Stegun.
__device__ float normalBelow(float X) {
  float T = 1 / (1 + (0.2316419F * fabsf(X)));
  float Series = 1.330274429F;
  for (float Coefficient :
       {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
    Series = (Series * T) + Coefficient;
  float Tail = rsqrtf(2 * float(M_PI)) * expf(-X * X / 2) * Series * T;
  return X > 0 ? 1 - Tail : Tail;
}

__global__ void price(const float *__restrict__ Spots,
                      const float *__restrict__ Strikes,
                      const float *__restrict__ Years,
                      float *__restrict__ Calls, float *__restrict__ Puts,
                      unsigned Count) {
  unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (I >= Count)
    return;
  float Spread = Volatility * sqrtf(Years[I]);
  float Present = Strikes[I] * expf(-Rate * Years[I]);
  float Upper = (logf(Spots[I] / Present) / Spread) + (Spread / 2);
  float Call =
      (Spots[I] * normalBelow(Upper)) - (Present * normalBelow(Upper - Spread));
  Calls[I] = Call;
  Puts[I] = Call - Spots[I] + Present;
}

/// \p Sign is 1 for a call and -1 for a put.
float referencePrice(double Spot, double Strike, double Years, double Sign) {
  auto Below = [&](double X) { return std::erfc(-Sign * X / M_SQRT2) / 2; };
  double Spread = Volatility * std::sqrt(Years);
  double D1 = (std::log(Spot / Strike) +
               ((Rate + (Volatility * Volatility / 2)) * Years)) /
              Spread;
  return float(Sign * ((Spot * Below(D1)) - (Strike * std::exp(-Rate * Years) *
                                             Below(D1 - Spread))));
}

} // namespace

int main(int Count, char **Values) {
  int Options = 10000;
  parseSizes(Count, Values, {{"options", &Options}});
  Data<float> Spots = randomData<float>(Options, 5, 30),
              Strikes = randomData<float>(Options, 1, 100),
              Years = randomData<float>(Options, 0.25, 10), Calls, Puts;
  Strikes[Options / 2].Secret = true;
  for (int I = 0; I < Options; ++I) {
    double Spot = Spots[I].Value, Strike = Strikes[I].Value;
    Calls.emplace_back(referencePrice(Spot, Strike, Years[I].Value, 1),
                       Strikes[I].Secret);
    Puts.emplace_back(referencePrice(Spot, Strike, Years[I].Value, -1),
                      Strikes[I].Secret);
  }

  Buffer<float> S(Spots), K(Strikes), T(Years), Call(Options), Put(Options);
  launchOrMeasure([&] {
    price<<<blocksFor(Options, 128), 128>>>(S.get(), K.get(), T.get(),
                                            Call.get(), Put.get(), Options);
  });
  bool Good = Call.check("blackscholes call", Calls, 1e-4);
  return Put.check("blackscholes put", Puts, 1e-4) && Good ? 0 : 1;
}
