/*===- hip_compat.h - Lets clang 22 compile ROCm 6's headers -----*- C -*-===*\
|*
|* ROCm 6's headers use __AMDGCN_WAVEFRONT_SIZE, which clang no longer defines.
|* gputaint-clang++ includes this file before all others, to define it. The
|* file can go when no supported release of ROCm uses the macro.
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
