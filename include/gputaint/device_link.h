/*===- device_link.h - Ties an object to its device link ---------*- C -*-===*\
|*
|* The drivers include this in each object that is compiled with nvcc's -dc.
|* Only a device link that includes the object defines the symbol below. So a
|* link by the host's compiler that would lack the object's device code fails,
|* as it does after nvcc.
|*
\*===----------------------------------------------------------------------===*/

#if defined(__CUDA__) && !defined(__CUDA_ARCH__)
#pragma clang system_header

extern "C" __attribute__((visibility("hidden"))) char GPUTAINT_DEVICE_LINK;
__attribute__((used, retain)) static char *const __gputaint_device_link =
    &GPUTAINT_DEVICE_LINK;
#endif
