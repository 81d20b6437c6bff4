// For nvcc_dialect.cu. Only the brackets of the launch may be joined.
#pragma once

struct Sum {
  template <typename T> int operator<<(T x) const { return x + 1; }
};

__global__ void twice(short *cell) { *cell *= 2; }

// clang-format off
inline bool launchFromHeader(short *cell) {
  twice << <1, 1 >> > (cell);
  return "a << <b >> >(c)"[4] == ' ' && Sum().operator<< <int>(1) == 2;
}
// clang-format on
