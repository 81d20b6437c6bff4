//===- Unmodelled.cpp - HIP's calls that taint does not follow ------------===//

#include "runtime/api/Unmodelled.h"

// The two mangled names are the C++ forms of the module launches.
asm(R"(
.irp name, hipMemcpy3DPeer, hipDrvMemcpy3D, hipMemcpyParam2D, hipMemcpyAtoH, hipMemcpyHtoA, hipMemsetD2D8, hipMemsetD2D16, hipMemsetD2D32
  unmodelled \name
  unmodelled \name\()Async
.endr
.irp name, hipMemcpyFromArray
  unmodelled \name
  unmodelled \name\()_spt
.endr
.irp name, hipMemcpyToArray, hipMemcpyAtoA, hipMemcpyAtoD, hipMemcpyDtoA, hipMemcpy2DArrayToArray, hipDrvMemcpy2DUnaligned, hipMemcpyBatchAsync, hipMemcpy3DBatchAsync, hipExtMemcpyBatchAsync
  unmodelled \name
.endr
.irp name, hipModuleLaunchKernel, hipModuleLaunchCooperativeKernel, hipModuleLaunchCooperativeKernelMultiDevice, hipLaunchCooperativeKernelMultiDevice, hipExtLaunchMultiKernelMultiDevice, hipDrvLaunchKernelEx, hipExtModuleLaunchKernel, hipHccModuleLaunchKernel
  unmodelled \name
.endr
.irp name, _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j, _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_
  unmodelled \name
.endr
.irp name, hipIpcGetMemHandle, hipMemPoolExportPointer, hipMemGetHandleForAddressRange, hipGraphicsResourceGetMappedPointer, hipExternalMemoryGetMappedBuffer, hipGetProcAddress, hipGetDriverEntryPoint
  unmodelled \name
.endr
)");
