// For nvcc_dialect.cu. Only the brackets of the launch may be joined.
#pragma once

struct Sum {
  template <typename T> int operator<<(T x) const { return x + 1; }
};

static __global__ void twice(short *cell) { *cell *= 2; }

// clang-format off
static bool launchFromHeader(short *cell) {
#ifndef __clang_analyzer__ // clang-tidy runs without the plugin.
  twice << <1, 1 >> > (cell);
#endif
  return cell && "a << <b >> >(c)"[4] == ' ' && Sum().operator<< <int>(1) == 2;
}
// clang-format on
