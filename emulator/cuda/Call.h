//===- Call.h - What every emulated CUDA call has in common -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_CUDA_CALL_H
#define GPUTAINT_EMULATOR_CUDA_CALL_H

#include "emulator/device/Device.h"

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

/// For entry points that the toolkit's headers do not declare.
#define EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

namespace gputaint::emu {

/// Runs \p Body unless the context is dead, and records the thread's last
/// error.
cudaError_t call(llvm::function_ref<cudaError_t(Device &)> Body);
/// Likewise, for a call that takes a stream.
cudaError_t
call(cudaStream_t Stream,
     llvm::function_ref<cudaError_t(Device &, Queue::StreamId)> Body);
/// Records \p Error as the thread's last, unless it is a success.
cudaError_t record(cudaError_t Error);

/// The error of the kernel that killed the context, if one has.
cudaError_t stickyError(Device &D);

/// Stores \p Value through an output parameter.
template <typename T, typename U> cudaError_t give(T *Out, const U &Value) {
  if (!Out)
    return cudaErrorInvalidValue;
  *Out = Value;
  return cudaSuccess;
}

template <typename T, typename U> cudaError_t answer(T *Out, const U &Value) {
  return call([&](Device &) { return give(Out, Value); });
}

inline uint64_t addressOf(const void *P) {
  return reinterpret_cast<uint64_t>(P);
}

/// Looks up a device variable by the address of its host counterpart.
cudaError_t findSymbol(Device &D, const void *Symbol, Variable &Found);

} // namespace gputaint::emu

#endif
