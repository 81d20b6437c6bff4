// An ordinary PyTorch extension, which knows nothing of gputaint.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

static __global__ void keep(const float *Values, const bool *IsKept, float *Out,
                            int64_t Count) {
  int64_t I = (int64_t(blockIdx.x) * blockDim.x) + threadIdx.x;
  if (I < Count)
    Out[I] = IsKept[I] ? Values[I] : 0;
}

/// Returns \p Values with zeros wherever \p IsKept is false.
static at::Tensor mask(const at::Tensor &Values, const at::Tensor &IsKept) {
  TORCH_CHECK(Values.is_cuda() && Values.is_contiguous() && IsKept.is_cuda() &&
              IsKept.is_contiguous() && IsKept.numel() == Values.numel());
  constexpr int Threads = 128;
  at::Tensor Out = at::empty_like(Values);
  keep<<<(Values.numel() / Threads) + 1, Threads, 0,
         c10::cuda::getCurrentCUDAStream()>>>(
      Values.data_ptr<float>(), IsKept.data_ptr<bool>(), Out.data_ptr<float>(),
      Values.numel());
  return Out;
}

TORCH_LIBRARY(example, Library) { Library.def("mask", mask); }
