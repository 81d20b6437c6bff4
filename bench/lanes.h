// Sums and maxima over groups of 32 lanes.

#ifndef GPUTAINT_BENCH_LANES_H
#define GPUTAINT_BENCH_LANES_H

#include "workload.h"

constexpr int Lanes = 32;

__device__ inline float fromLane(float X, int Flipped) {
#ifdef __HIP__
  return __shfl_xor(X, Flipped, Lanes);
#else
  return __shfl_xor_sync(~0U, X, Flipped);
#endif
}

__device__ inline float sumOfLanes(float X) {
  for (int Step = Lanes / 2; Step != 0; Step /= 2)
    X += fromLane(X, Step);
  return X;
}

__device__ inline float maxOfLanes(float X) {
  for (int Step = Lanes / 2; Step != 0; Step /= 2)
    X = fmaxf(X, fromLane(X, Step));
  return X;
}

/// Replaces \p Count values by their softmax, for a CPU reference.
inline void softmaxOf(Shadowed<float> *Row, int Count) {
  Shadowed<float> Sum;
  for (int I = 0; I < Count; ++I) {
    Row[I].Value = std::exp(Row[I].Value);
    Sum = Sum + Row[I];
  }
  for (int I = 0; I < Count; ++I)
    Row[I] = {Row[I].Value / Sum.Value, Sum.Secret};
}

#endif
