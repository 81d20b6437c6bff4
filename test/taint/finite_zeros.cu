// With --gputaint-zero=finite, a correct attention mask leaves no taint, and a wrong one does. An
// infinity or a NaN among the secrets does change the result, and so taints it.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-zero=finite %s -o %t && %run %t
// RUN: %if slow %{ %emulate -O0 --gputaint-zero=finite %s -o %t && %run %t %}
// RUN: %if slow && cuda %{ %emulate -O3 --offload-arch=sm_80 --gputaint-zero=finite %s -o %t && %run %t %}
#include "check.h"

#ifdef __HIP__
#include <hip/hip_fp16.h>
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <cmath>
#include <string>

constexpr int Tokens = 8, Features = 32, MaskAt = 512;

#define FLOAT_KERNEL(name) __global__ void name(const float *in, float *out)
using FloatKernel = void (*)(const float *, float *);

// Each token has a row of features, which serve as its key and as its value.
FLOAT_KERNEL(plain_softmax) {
  float total = 0, sum = 0;
  for (int token = 0; token < Tokens; ++token) {
    const float weight = expf(in[Features * token] + in[MaskAt + token]);
    total += weight;
    sum += weight * in[(Features * token) + tid()];
  }
  out[tid()] = sum / total;
}

FLOAT_KERNEL(running_maximum) {
  float most = -INFINITY, total = 0, sum = 0;
#pragma nounroll
  for (int token = 0; token < Tokens; ++token) {
    const float own = in[(Features * token) + tid()];
    float score = own * in[tid()];
    for (int step = Features / 2; step > 0; step /= 2)
      score += BY_VENDOR(__shfl_xor_sync(~0U, score, step), __shfl_xor(score, step));
    score = (score * 0.125F) + in[MaskAt + token];
    const float before = most;
    most = fmaxf(most, score);
    const float decay = __expf(before - most), weight = exp2f((score * 1.44F) - (most * 1.44F));
    total = (total * decay) + weight;
    sum = fmaf(weight, own, sum * decay);
  }
  out[tid()] = sum / total;
}

FLOAT_KERNEL(packed_halves) {
  __half2 sum = __float2half2_rn(0);
  for (int token = 0; token < Tokens; token += 2) {
    const __half2 own =
        __floats2half2_rn(in[(Features * token) + tid()], in[(Features * (token + 1)) + tid()]);
    const __half2 mask = __floats2half2_rn(in[MaskAt + token], in[MaskAt + token + 1]);
    sum = __hfma2(h2exp(__hadd2(own, mask)), own, sum);
  }
  out[tid()] = __low2float(sum) + __high2float(sum);
}

FLOAT_KERNEL(bfloats) {
  using Bfloat = BY_VENDOR(__nv_bfloat16, __bf16);
  Bfloat sum = Bfloat(0.0F);
  for (int token = 0; token < Tokens; ++token) {
    const Bfloat own = Bfloat(in[(Features * token) + tid()]);
    const Bfloat score = own + Bfloat(in[MaskAt + token]);
    sum = sum + (Bfloat(expf(float(score))) * own);
  }
  // Widening alone may leave the low bytes clean, since they are zeros.
  out[tid()] = float(sum) + 1;
}

FLOAT_KERNEL(vectors_of_doubles) {
  using Pair = double __attribute__((ext_vector_type(2)));
  Pair sum = 0;
  for (int token = 0; token < Tokens; token += 2) {
    const Pair own = {in[(Features * token) + tid()], in[(Features * (token + 1)) + tid()]};
    const Pair score = own + Pair{in[MaskAt + token], in[MaskAt + token + 1]};
    sum += Pair{expf(float(score.x)), expf(float(score.y))} * own;
  }
  out[tid()] = float(sum.x + sum.y);
}

/// Runs \p kernel on \p input, of which \p secret is marked.
static void run(const std::string &name, FloatKernel kernel, int threads,
                const std::vector<float> &input, Range secret, const Ranges &expected) {
  const Buffers b({});
  MUST(GPU(Memcpy)(b.in, input.data(), 4 * input.size(), GPU(MemcpyHostToDevice)));
  gputaint_mark(reinterpret_cast<char *>(b.in) + secret.begin, secret.end - secret.begin, "other");
  kernel<<<1, threads>>>(reinterpret_cast<float *>(b.in), reinterpret_cast<float *>(b.out));
  b.check(name.c_str(), expected);
}

/// The last four tokens are another sequence's.
static void attend(const std::string &name, FloatKernel kernel) {
  auto with = [&](const char *how, int visible, float secret, bool leaks) {
    std::vector<float> input(MaskAt + Tokens, 0.5F);
    std::fill_n(&input[4 * Features], 4 * Features, secret);
    for (int token = 0; token < Tokens; ++token)
      input[MaskAt + token] = token < visible ? 0 : -INFINITY;
    run(name + how, kernel, Features, input, words(4 * Features, 8 * Features),
        {words(0, leaks ? Features : 0)});
  };
  with("_right_mask", 4, -2, false);
  with("_wrong_mask", 5, -2, true);
  with("_masked_nan", 4, NAN, true);
  with("_masked_infinity", 4, INFINITY, true);
}

// Word 0 is the secret.
FLOAT_KERNEL(single_operations) {
  out[0] = in[0] * in[1];
  out[1] = in[1] - in[0];
  out[2] = in[1] / in[0];
  out[3] = in[0] / in[1];
  out[4] = (in[0] * in[2]) + in[1];
  out[5] = (in[1] * in[2]) + in[0];
}

int main() {
  attend("plain_softmax", plain_softmax);
  attend("running_maximum", running_maximum);
  attend("packed_halves", packed_halves);
  attend("bfloats", bfloats);
  attend("vectors_of_doubles", vectors_of_doubles);

  auto single = [](const char *name, float secret, float other, const Ranges &tainted) {
    run(name, single_operations, 1, {secret, other, 1e20F}, word(0), tainted);
  };
  single("zero", 3, 0, {word(1), words(3, 6)});
  single("negative_zero", 3, -0.0F, {word(1), words(3, 6)});
  single("zero_and_secret_zero", 0, 0, {words(1, 6)});
  single("zero_and_nan", NAN, 0, {words(0, 6)});
  single("tiny_is_not_zero", 3, 1e-42F, {words(0, 6)});
  single("infinity", 3, -INFINITY, {word(0), words(2, 4)});
  single("infinity_and_overflow", 1e30F, -INFINITY, {word(0), words(2, 5)});
  return finish();
}
