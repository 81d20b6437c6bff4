// Memory that the program maps itself, in one spelling for CUDA and HIP. Each piece of physical
// memory and each view of it is one page of 2 MiB on device 0.
#pragma once

#include "check.h"

#ifdef __HIP__
#define VIRTUAL(name) hipMem##name
#else
#include <cuda.h>
#define VIRTUAL(name) cuMem##name
#endif

using Physical = BY_VENDOR(CUmemGenericAllocationHandle, hipMemGenericAllocationHandle_t);
using ViewAddress = BY_VENDOR(CUdeviceptr, void *);

constexpr size_t kViewBytes = 2 << 20;
constexpr auto kOnDevice = BY_VENDOR(CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice);
constexpr auto kAsFile =
    BY_VENDOR(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, hipMemHandleTypePosixFileDescriptor);

inline Physical createPhysical(bool isExportable = false) {
  // The driver's calls need a context, which this makes.
  MUST(GPU(SetDevice)(0));
  BY_VENDOR(CUmemAllocationProp, hipMemAllocationProp) properties{};
  properties.type = BY_VENDOR(CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned);
  properties.location.type = kOnDevice;
  if (isExportable)
    properties.BY_VENDOR(requestedHandleTypes, requestedHandleType) = kAsFile;
  Physical physical;
  MUST(VIRTUAL(Create)(&physical, kViewBytes, &properties, 0));
  return physical;
}

inline int exportPhysical(Physical physical) {
  int file = -1;
  MUST(VIRTUAL(ExportToShareableHandle)(&file, physical, kAsFile, 0));
  return file;
}

inline Physical importPhysical(intptr_t file) {
  MUST(GPU(SetDevice)(0));
  Physical physical;
  MUST(VIRTUAL(ImportFromShareableHandle)(&physical, reinterpret_cast<void *>(file), kAsFile));
  return physical;
}

inline unsigned *mapView(Physical physical) {
  const BY_VENDOR(CUmemAccessDesc, hipMemAccessDesc)
      access{{kOnDevice, 0},
             BY_VENDOR(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite)};
  ViewAddress view;
  MUST(VIRTUAL(AddressReserve)(&view, kViewBytes, 0, ViewAddress(), 0));
  MUST(VIRTUAL(Map)(view, kViewBytes, 0, physical, 0));
  MUST(VIRTUAL(SetAccess)(view, kViewBytes, &access, 1));
  return reinterpret_cast<unsigned *>(view);
}

inline void unmapView(void *view) {
  MUST(VIRTUAL(Unmap)(reinterpret_cast<ViewAddress>(view), kViewBytes));
  MUST(VIRTUAL(AddressFree)(reinterpret_cast<ViewAddress>(view), kViewBytes));
}
