// One spelling for both vendors' calls that load a module at run time and launch its kernels.
#pragma once

#include "portable.h"

#ifdef __HIP__
#define DRIVER(name) hip##name
#define LAUNCH(name) HIP_LAUNCH_PARAM_##name
using Module = hipModule_t;
using Function = hipFunction_t;
constexpr auto launch = hipModuleLaunchKernel;
#else
#include <cuda.h>
#define DRIVER(name) cu##name
#define LAUNCH(name) CU_LAUNCH_PARAM_##name
using Module = CUmodule;
using Function = CUfunction;
constexpr auto launch = cuLaunchKernel;
#endif
