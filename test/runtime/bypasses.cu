// Some calls let a program move data unseen from then on. Such a call is reported even if it was
// made before the first secret.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s %if cuda %{ -lcuda %} -o %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t secret | FileCheck %s --check-prefixes=CHECK%if cuda %{,CUDA%}
// CHECK-DAG: untracked: taint does not follow {{cuda|hip}}IpcGetMemHandle
// CHECK-DAG: untracked: taint does not follow {{cuda|hip}}GetDriverEntryPoint
// CUDA-DAG: untracked: taint does not follow memory that is mapped twice
#include "check.h"

extern "C" int entryPoint(const char *, void **, unsigned long long,
                          void *) asm(BY_VENDOR("cudaGetDriverEntryPoint_ptsz",
                                                "hipGetDriverEntryPoint_spt"));

#ifndef __HIP__
#include <cuda.h>

static void mapTwice() {
  constexpr size_t kPage = 2 << 20;
  CUdeviceptr range;
  CUmemGenericAllocationHandle handle;
  CUmemAllocationProp properties{};
  MUST(cuMemAddressReserve(&range, 2 * kPage, 0, 0, 0));
  MUST(cuMemCreate(&handle, kPage, &properties, 0));
  MUST(cuMemMap(range, kPage, 0, handle, 0));
  MUST(cuMemMap(range + kPage, kPage, 0, handle, 0));
}
#endif

int main(int argc, char ** /*argv*/) {
  Buffers b({});
  void *function = nullptr;
  // The emulator has no such calls; the runtime still sees them.
  (void)GPU(IpcGetMemHandle)(nullptr, b.in);
  entryPoint("cuMemcpyDtoH", &function, 0, nullptr);
#ifndef __HIP__
  mapTwice();
#endif
  if (argc > 1)
    gputaint_mark(b.in, 4, "key");
  return finish();
}
