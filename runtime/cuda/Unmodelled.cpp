//===- Unmodelled.cpp - CUDA's calls that taint does not follow -----------===//

#include "runtime/api/Unmodelled.h"

asm(R"(
  .irp name, cudaMemcpyBatchAsync, cudaMemcpy3DBatchAsync
  unmodelled \name
  unmodelled \name\()_ptsz
  .endr
  .irp name, cudaMallocMipmappedArray, cudaGetDriverEntryPointByVersion, cudaIpcGetMemHandle, cudaMemPoolExportPointer, cudaGraphicsResourceGetMappedPointer, cudaExternalMemoryGetMappedBuffer
  unmodelled \name
  .endr
)");
