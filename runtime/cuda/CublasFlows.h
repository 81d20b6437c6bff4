//===- CublasFlows.h - How taint passes through linear algebra --*- C++ -*-===//
//
// An element of a matrix product gets the taint of its row of the first factor,
// of its column of the second, and of whatever is added to it. Each flow is a
// request in the call's stream, so nothing here waits or reads device memory.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_CUDA_CUBLASFLOWS_H
#define GPUTAINT_RUNTIME_CUDA_CUBLASFLOWS_H

#include "common/Cublas.h"
#include "runtime/api/Summary.h"

namespace gputaint::api {

/// Memory that the program has lent to the library. Partial results may stay in
/// it, so it gets the taint of the whole result.
struct Workspace {
  const char *Start = nullptr;
  size_t Size = 0;
};

/// Passes \p S the flows of a matrix product. \p ScalesAreOnDevice says that
/// the pointers to alpha and beta are device addresses.
void follow(const Summary &S, const blas::Product &P, bool ScalesAreOnDevice,
            Workspace Lent);
/// Passes \p S the flows of a triangular solve.
void follow(const Summary &S, const blas::Solve &Call, Workspace Lent);

} // namespace gputaint::api

#endif
