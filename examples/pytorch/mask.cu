// An ordinary PyTorch extension, which knows nothing of gputaint.

#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

__global__ void keep(const float *Values, const bool *IsKept, float *Out,
                     int64_t Count) {
  int64_t I = (int64_t(blockIdx.x) * blockDim.x) + threadIdx.x;
  if (I < Count)
    Out[I] = IsKept[I] ? Values[I] : 0;
}

/// Returns \p Values with zeros wherever \p IsKept is false.
static torch::Tensor mask(const torch::Tensor &Values,
                          const torch::Tensor &IsKept) {
  TORCH_CHECK(Values.is_cuda() && Values.is_contiguous() && IsKept.is_cuda() &&
              IsKept.is_contiguous() && IsKept.numel() == Values.numel());
  constexpr int Threads = 128;
  torch::Tensor Out = torch::empty_like(Values);
  keep<<<(Values.numel() / Threads) + 1, Threads, 0,
         c10::cuda::getCurrentCUDAStream()>>>(
      Values.data_ptr<float>(), IsKept.data_ptr<bool>(), Out.data_ptr<float>(),
      Values.numel());
  return Out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, Module) { Module.def("mask", mask); }
