// Compares the math functions of libdevice and ocml with the host's own. They are built from
// emulated instructions, so this checks many of those at once.
//
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t
// RUN: %emulate -O0 %s -o %t && env GPUTAINT_SOURCES=all GPUTAINT_OPTIONS=exitcode=0 %exits 0 %t \
// RUN:   | FileCheck %s --implicit-check-not=untracked:
// CHECK: DONE
#include "check.h"

#include <cmath>

constexpr int kFunctions = 20, kInputs = 64;

template <typename T> __host__ __device__ void evaluate(T x, T *out) {
  const T results[kFunctions] = {
      std::exp(x),          std::expm1(x / 9),    std::log(x),       std::log2(x),
      std::log1p(x),        std::sin(x),          std::cos(x),       std::tan(x),
      std::sin(x * T(1e9)), std::atan2(x, T(3)),  std::asin(x / 99), std::tanh(x),
      std::cosh(x),         std::pow(x, T(2.5)),  std::cbrt(x),      std::erf(x / 9),
      std::lgamma(x + 3),   std::fmod(x, T(0.7)), std::round(x),     std::hypot(x, T(2))};
  for (int i = 0; i < kFunctions; ++i)
    out[i] = results[i];
}

template <typename T> __global__ void evaluateAll(const T *in, T *out) {
  evaluate(in[tid()], out + (size_t(tid()) * kFunctions));
}

template <typename T> void compare(const char *name, double tolerance) {
  T inputs[kInputs], got[kInputs][kFunctions], *in = nullptr, *out = nullptr;
  for (int i = 0; i < kInputs; ++i)
    inputs[i] = T(0.01 + (i * 0.37));
  MUST(GPU(Malloc)(&in, sizeof inputs));
  MUST(GPU(Malloc)(&out, sizeof got));
  MUST(GPU(Memcpy)(in, inputs, sizeof inputs, GPU(MemcpyHostToDevice)));
  evaluateAll<<<1, kInputs>>>(in, out);
  MUST(GPU(GetLastError)());
  MUST(GPU(Memcpy)(got, out, sizeof got, GPU(MemcpyDeviceToHost)));
  bool close = true;
  for (int i = 0; i < kInputs; ++i) {
    T wanted[kFunctions];
    evaluate(inputs[i], wanted);
    for (int f = 0; f < kFunctions; ++f)
      if (!(std::fabs(got[i][f] - wanted[f]) <= tolerance * std::fabs(wanted[f]))) {
        std::printf("function %d of %g: %.17g, not %.17g\n", f, inputs[i], got[i][f], wanted[f]);
        close = false;
      }
  }
  expect(name, close);
}

int main() {
  compare<float>("float", 8 * 0x1p-23);
  compare<double>("double", 8 * 0x1p-52);
  return finish();
}
