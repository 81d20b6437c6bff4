//===- Library.h - What the emulated cuBLAS and cuBLASLt share --*- C++ -*-===//
//
// Both libraries are part of the emulator's own, which a program finds before
// the toolkit's. A call checks its arguments at once, and puts its work in a
// stream. That work runs on the host, and faults as a kernel would.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_BLAS_LIBRARY_H
#define GPUTAINT_EMULATOR_BLAS_LIBRARY_H

#include "common/CublasLt.h"
#include "emulator/api/Call.h"

#pragma GCC visibility push(default)
#include <cublasLt.h>
#pragma GCC visibility pop

namespace gputaint::blas {

constexpr cublasStatus_t Done = CUBLAS_STATUS_SUCCESS,
                         NotInitialized = CUBLAS_STATUS_NOT_INITIALIZED,
                         InvalidValue = CUBLAS_STATUS_INVALID_VALUE,
                         NotSupported = CUBLAS_STATUS_NOT_SUPPORTED;

/// What a cublasHandle_t or a cublasLtHandle_t points to.
struct Handle {
  /// Returns null unless \p Given is a handle that has not been destroyed.
  static Handle *find(const void *Given);

  cudaStream_t Stream = nullptr;
  cublasPointerMode_t PointerMode = CUBLAS_POINTER_MODE_HOST;
  /// The program can read these back, but they change no result.
  cublasMath_t MathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t AtomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int ProcessorTarget = 0;
};

/// Says why a call of \p Function fails, and returns \p Error.
cublasStatus_t refuse(const char *Function, cublasStatus_t Error,
                      const llvm::Twine &Reason);

/// Runs \p Body, and hides its error from cudaGetLastError(), as the real
/// library does by having a libcudart of its own. Returns whether it succeeded.
bool callPrivately(llvm::function_ref<emu::Status()> Body);

/// These check the types and shapes of a call, and none of its addresses.
cublasStatus_t check(const char *Function, const Product &P);
cublasStatus_t check(const char *Function, const Solve &S);

/// These put a call that has passed its check into a stream. Scales on the host
/// are read now, and those on the device when the work runs.
cublasStatus_t enqueue(const char *Function, const Product &P,
                       bool ScalesAreOnDevice, cudaStream_t Stream);
cublasStatus_t enqueue(const char *Function, const Solve &S,
                       bool ScalesAreOnDevice, cudaStream_t Stream);

} // namespace gputaint::blas

#endif
