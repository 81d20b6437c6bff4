//===- Call.cpp - Errors, and the context's life --------------------------===//

#include "emulator/cuda/Call.h"

#include <cstdlib>

namespace gputaint::emu {

namespace {

thread_local cudaError_t LastError = cudaSuccess;
std::atomic<bool> Unloading;

struct ErrorText {
  cudaError_t Code;
  const char *Name, *Description;
};

#define ERROR_TEXT(Code, Description) {Code, #Code, Description}
constexpr ErrorText ErrorTexts[] = {
    ERROR_TEXT(cudaSuccess, "no error"),
    ERROR_TEXT(cudaErrorInvalidValue, "invalid argument"),
    ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory"),
    ERROR_TEXT(cudaErrorCudartUnloading, "driver shutting down"),
    ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR_TEXT(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR_TEXT(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR_TEXT(cudaErrorInvalidMemcpyDirection, "invalid copy direction"),
    ERROR_TEXT(cudaErrorMissingConfiguration, "launch without a configuration"),
    ERROR_TEXT(cudaErrorInvalidDeviceFunction, "invalid device function"),
    ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR_TEXT(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
    ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR_TEXT(cudaErrorNotReady, "device not ready"),
    ERROR_TEXT(cudaErrorIllegalAddress, "illegal memory access"),
    ERROR_TEXT(cudaErrorLaunchTimeout, "the launch could not finish"),
    ERROR_TEXT(cudaErrorAssert, "device-side assert triggered"),
    ERROR_TEXT(cudaErrorHostMemoryAlreadyRegistered, "range is already mapped"),
    ERROR_TEXT(cudaErrorHostMemoryNotRegistered, "range is not registered"),
    ERROR_TEXT(cudaErrorHardwareStackError, "stack overflow"),
    ERROR_TEXT(cudaErrorLaunchFailure, "unspecified launch failure"),
    ERROR_TEXT(cudaErrorNotSupported, "operation not supported"),
};
#undef ERROR_TEXT

ErrorText describe(cudaError_t Code) {
  for (const ErrorText &Text : ErrorTexts)
    if (Text.Code == Code)
      return Text;
  return {Code, "unrecognized error code", "unrecognized error code"};
}

/// libcudart tears itself down in a handler that its first call registers.
void unloadAtExit() {
  [[maybe_unused]] static const int Registered = std::atexit([] {
    Unloading = true;
    Device::get().Work.stopBackground();
  });
}

} // namespace

cudaError_t record(cudaError_t Error) {
  if (Error != cudaSuccess && Error != cudaErrorNotReady)
    LastError = Error;
  return Error;
}

cudaError_t stickyError(Device &D) {
  if (Unloading)
    return cudaErrorCudartUnloading;
  // Indexed by Fault::KindTy.
  static constexpr cudaError_t Codes[] = {
      cudaErrorIllegalAddress, cudaErrorLaunchFailure, cudaErrorAssert,
      cudaErrorLaunchTimeout, cudaErrorHardwareStackError};
  std::optional<Fault::KindTy> Kind = D.fault();
  return Kind ? Codes[*Kind] : cudaSuccess;
}

cudaError_t call(llvm::function_ref<cudaError_t(Device &)> Body) {
  Device &D = Device::get();
  unloadAtExit();
  cudaError_t Error = stickyError(D);
  return record(Error != cudaSuccess ? Error : Body(D));
}

cudaError_t
call(cudaStream_t Stream,
     llvm::function_ref<cudaError_t(Device &, Queue::StreamId)> Body) {
  return call([&](Device &D) {
    Queue::StreamId Id = addressOf(Stream);
    if (Stream == cudaStreamLegacy) {
      Id = Queue::LegacyStream;
    } else if (Stream == cudaStreamPerThread) {
      thread_local const Queue::StreamId Own = D.Work.createStream(true);
      Id = Own;
    }
    return D.Work.hasStream(Id) ? Body(D, Id) : cudaErrorInvalidResourceHandle;
  });
}

} // namespace gputaint::emu

using namespace gputaint::emu;

cudaError_t cudaPeekAtLastError() {
  return LastError != cudaSuccess ? LastError : stickyError(Device::get());
}

cudaError_t cudaGetLastError() {
  cudaError_t Error = std::exchange(LastError, cudaSuccess);
  return Error != cudaSuccess ? Error : stickyError(Device::get());
}

const char *cudaGetErrorName(cudaError_t Error) { return describe(Error).Name; }

const char *cudaGetErrorString(cudaError_t Error) {
  return describe(Error).Description;
}

cudaError_t cudaDeviceReset() {
  if (Unloading)
    return record(cudaErrorCudartUnloading);
  Device::get().reset();
  LastError = cudaSuccess;
  return cudaSuccess;
}

/// Tells the taint runtime, and nothing else, that images are bitcode here.
EMULATOR_EXPORT int gputaintEmulatorVersion() { return 1; }
