//===- Real.cpp - Reaches the functions that this library hides -----------===//

#include "runtime/cuda/Real.h"

#include "runtime/host/Text.h"

#include <cstdlib>
#include <dlfcn.h>
#include <mutex>

namespace gputaint::cuda {

namespace {

/// `--as-needed` drops libcudart if this library defines all that is used.
void *vendorLibrary() {
  if (dlsym(RTLD_NEXT, "cudaMalloc"))
    return RTLD_NEXT;
  std::string Name = concat("libcudart.so.", CUDART_VERSION / 1000);
  for (const std::string &Path :
       {Name, concat(GPUTAINT_BUILD_CUDA_LIB, '/', Name)})
    if (void *Library = dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL))
      return Library;
  say(concat("error: cannot find ", Name,
             "; link it after libgputaint_cuda.so"));
  std::_Exit(EXIT_FAILURE);
}

} // namespace

void *findReal(const char *Name) {
  static void *const Library = vendorLibrary();
  return dlsym(Library, Name);
}

cudaError_t explainIfNoDevice(cudaError_t Error) {
  static std::once_flag Once;
  if (Error == cudaErrorInsufficientDriver || Error == cudaErrorNoDevice ||
      Error == cudaErrorStubLibrary)
    std::call_once(Once, [] {
      say("error: there is no usable NVIDIA driver or GPU, so no kernel runs "
          "and nothing is "
          "checked; build with --emulate to run without one");
    });
  return Error;
}

bool isCapturing(cudaStream_t In) {
  cudaStreamCaptureStatus Status = cudaStreamCaptureStatusNone;
  return In != cudaStreamLegacy &&
         REAL(cudaStreamIsCapturing)(In, &Status) == cudaSuccess &&
         Status != cudaStreamCaptureStatusNone;
}

} // namespace gputaint::cuda
