//===- Unmodelled.cpp - CUDA's calls that taint does not follow -----------===//

#include "runtime/api/Unmodelled.h"

asm(R"(
.irp name, cudaMallocMipmappedArray, cudaGraphicsResourceGetMappedPointer, cudaExternalMemoryGetMappedBuffer
  unmodelled \name
.endr
.irp name, cudaGetDriverEntryPoint, cudaGetDriverEntryPoint_ptsz, cudaGetDriverEntryPointByVersion, cudaGetDriverEntryPointByVersion_ptsz
  unmodelled \name, bypasses=1
.endr
.irp name, cudaIpcGetMemHandle, cudaMemPoolExportPointer
  unmodelled \name, bypasses=1
.endr
)");
