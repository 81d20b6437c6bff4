//===- Unmodelled.cpp - HIP's calls that taint does not follow ------------===//

#include "runtime/api/Unmodelled.h"

asm(R"(
.irp name, hipModuleLaunchCooperativeKernelMultiDevice, hipLaunchCooperativeKernelMultiDevice, hipExtLaunchMultiKernelMultiDevice, hipDrvLaunchKernelEx
  unmodelled \name
.endr
.irp name, hipExtMemcpyBatchAsync, hipGraphicsResourceGetMappedPointer, hipExternalMemoryGetMappedBuffer
  unmodelled \name
.endr
.irp name, hipGetProcAddress, hipGetProcAddress_spt, hipGetDriverEntryPoint, hipGetDriverEntryPoint_spt
  unmodelled \name, bypasses=1
.endr
.irp name, hipIpcGetMemHandle, hipMemPoolExportPointer, hipMemExportToShareableHandle, hipMemGetHandleForAddressRange
  unmodelled \name, bypasses=1
.endr
)");
