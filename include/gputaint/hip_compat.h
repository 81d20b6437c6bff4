/*===- hip_compat.h - Lets clang 22 compile ROCm 6's headers -----*- C -*-===*\
|*
|* They need a macro that clang no longer defines. gputaint-clang++ includes
|* this first.
|*
\*===----------------------------------------------------------------------===*/

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(GPUTAINT_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE GPUTAINT_WAVEFRONT_SIZE
#elif defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
