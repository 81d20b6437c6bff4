#ifndef LIBRARIES_H
#define LIBRARIES_H

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(Name) hip##Name
#else
#define GPU(Name) cuda##Name
#endif

constexpr unsigned Words = 4;

/// Copies the words to new device memory, and returns that.
unsigned *upload(const unsigned *Host);
void download(unsigned *Host, const unsigned *Device);
/// Mixes the first word into the last.
void scramble(unsigned *Device);

#if defined(__CUDACC__) || defined(__HIP__)
__device__ unsigned mix(unsigned A, unsigned B);
#endif

#endif
