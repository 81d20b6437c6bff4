//===- CublasFlows.h - How taint passes through linear algebra --*- C++ -*-===//
//
// An element of a product has the taint of its row of the first factor, of its
// column of the second, and of what is added to it. Each step is a request in
// the call's stream, so nothing here waits or reads device memory.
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

void follow(const Summary &S, const blas::Product &P, bool ScalesAreOnDevice,
            Workspace Lent);
void follow(const Summary &S, const blas::Solve &Call, Workspace Lent);

} // namespace gputaint::api

#endif
