//===- Unmodelled.cpp - HIP's calls that taint does not follow ------------===//

#include "runtime/api/Unmodelled.h"

asm(R"(
.irp name, hipMemcpyBatchAsync, hipMemcpy3DBatchAsync, hipExtMemcpyBatchAsync
  unmodelled \name
.endr
.irp name, hipModuleLaunchCooperativeKernelMultiDevice, hipLaunchCooperativeKernelMultiDevice, hipExtLaunchMultiKernelMultiDevice, hipDrvLaunchKernelEx
  unmodelled \name
.endr
.irp name, hipIpcGetMemHandle, hipMemPoolExportPointer, hipMemGetHandleForAddressRange, hipGraphicsResourceGetMappedPointer, hipExternalMemoryGetMappedBuffer, hipGetProcAddress, hipGetDriverEntryPoint
  unmodelled \name
.endr
)");
