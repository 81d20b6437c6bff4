//===- Library.h - What the emulated cuBLAS and cuBLASLt share --*- C++ -*-===//
//
// The emulated cuBLAS and cuBLASLt are part of the emulator's own library,
// whose definitions a program finds before the toolkit's. A call first becomes
// one of the descriptions in common/Cublas.h. It is checked at once
// (Checks.cpp), and its work is put into a stream (Work.cpp). That work runs on
// the host (Arithmetic.cpp), and a bad address faults as it would in a kernel.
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
  /// The program can set these and read them back, but they change no result.
  cublasMath_t MathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t AtomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int ProcessorTarget = 0;
};

/// Prints the \p Reason why a call of \p Function fails, and returns \p Error.
cublasStatus_t refuse(const char *Function, cublasStatus_t Error,
                      const llvm::Twine &Reason);

/// Runs \p Body, which calls the CUDA API, and returns whether it succeeded.
/// Its error is hidden from the program's cudaGetLastError(), because the real
/// library has a libcudart of its own.
bool callPrivately(llvm::function_ref<emu::Status()> Body);

/// These check the types and the shapes of a call, but not its addresses.
cublasStatus_t check(const char *Function, const Product &P);
cublasStatus_t check(const char *Function, const Solve &S);

/// These put a call that has passed its check into \p Stream. If alpha and beta
/// are on the host they are read now, and otherwise when the work runs.
cublasStatus_t enqueue(const char *Function, const Product &P,
                       bool ScalesAreOnDevice, cudaStream_t Stream);
cublasStatus_t enqueue(const char *Function, const Solve &S,
                       bool ScalesAreOnDevice, cudaStream_t Stream);

} // namespace gputaint::blas

#endif
