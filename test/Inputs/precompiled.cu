// The headers that precompile.py and scripts/lint precompile for the tests. Clang and the driver
// add their own wrapper headers, as they do for any CUDA or HIP file.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
