// Lets the server be built for CUDA and for HIP, and checks its calls.

#ifndef SERVER_GPU_H
#define SERVER_GPU_H

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(Name) hip##Name
#else
#include <cuda_runtime.h>
#define GPU(Name) cuda##Name
#endif

#include <gputaint.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

[[noreturn]] inline void fail(const char *Problem) {
  std::fprintf(stderr, "server: %s\n", Problem);
  std::exit(2);
}

inline void check(GPU(Error_t) Error) {
  if (Error != GPU(Success))
    fail(GPU(GetErrorString)(Error));
}

/// Checks the result of a call of gputaint.h. In a build that is not tracked,
/// those calls return GPUTAINT_INACTIVE. That is not treated as an error, so
/// they can stay in the code that ships.
inline void checkTaint(int Error) {
  if (Error != GPUTAINT_OK && Error != GPUTAINT_INACTIVE)
    fail(gputaint_error_string(Error));
}

template <typename T> void clear(T *Memory, size_t Count = 1) {
  check(GPU(MemsetAsync)(Memory, 0, Count * sizeof(T), nullptr));
}

/// Returns device memory that is all zeros.
template <typename T> T *allocate(size_t Count = 1) {
  T *Memory = nullptr;
  check(GPU(Malloc)(&Memory, Count * sizeof(T)));
  clear(Memory, Count);
  return Memory;
}

template <typename T> void upload(T *To, const std::vector<T> &From) {
  check(GPU(Memcpy)(To, From.data(), From.size() * sizeof(T),
                    GPU(MemcpyHostToDevice)));
}

#endif
