// Taint follows the allocations, copies, modules and virtual memory of CUDA's driver API.
//
// TARGETS: cuda
// RUN: %emulate -O2 -DMODULE --offload-device-only -c %s -o %t.module
// RUN: %emulate -O2 %s -lcuda -o %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 0 %t %t.module
// RUN: %emulate -O2 -DMODULE --gputaint-mode=track --offload-device-only -c %s -o %t.module
// RUN: %emulate -O2 --gputaint-mode=track %s -lcuda -o %t
// RUN: %exits 1 %t %t.module | FileCheck %s
// CHECK: residue: memory that held secrets when it was unmapped is released as it is
// CHECK: FAIL erased_at_release
#include "check.h"

#include <cuda.h>
#include <unistd.h>

#ifdef MODULE
extern "C" KERNEL(reverse) { out[3 - tid()] = in[tid()]; }
#else
constexpr size_t kPage = 2 << 20;

static void *at(CUdeviceptr address) { return reinterpret_cast<void *>(address); }

static void map(CUdeviceptr where, CUmemGenericAllocationHandle handle) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  MUST(cuMemMap(where, kPage, 0, handle, 0));
  MUST(cuMemSetAccess(where, kPage, &access, 1));
}

int main(int /*argc*/, char **argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  unsigned key[4] = {1, 2, 3, 4};
  gputaint_mark(key, 4, "key");
  CUdeviceptr in, out, range;
  CUmodule module;
  CUfunction reverse;
  MUST(cuInit(0));
  MUST(cuMemAlloc(&in, 16));
  MUST(cuMemAlloc(&out, 16));
  MUST(cuMemcpyHtoD(in, key, 16));
  MUST(cuModuleLoad(&module, argv[1]));
  MUST(cuModuleGetFunction(&reverse, module, "reverse"));
  void *arguments[] = {&in, &out};
  MUST(cuLaunchKernel(reverse, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  expect("launch", taintIs(at(out), {word(3)}, 16));
  MUST(cuMemsetD32(in, 7, 1));
  expect("fill", taintIs(at(in), {}, 16));

  CUmemGenericAllocationHandle handles[2];
  CUmemAllocationProp properties{};
  MUST(cuMemAddressReserve(&range, 3 * kPage, 0, 0, 0));
  for (size_t i = 0; i < 2; ++i) {
    MUST(cuMemCreate(&handles[i], kPage, &properties, 0));
    map(range + i * kPage, handles[i]);
  }
  MUST(cuMemcpyDtoD(range + kPage - 14, out, 16));
  expect("across_mappings", taintIs(at(range + kPage - 14), {word(3)}, 16));
  MUST(cuMemUnmap(range, kPage));
  map(range + 2 * kPage, handles[0]);
  expect("mapped_again", taintIs(at(range + 3 * kPage - 4), {bytes(2, 4)}, 4));

  // In the emulator a handle is a file, so a second one can show what is left.
  const int same = dup(int(handles[0]));
  unsigned short left = 0;
  MUST(cuMemUnmap(range + kPage, 2 * kPage));
  expect("unmapping_keeps_the_data", pread(same, &left, 2, kPage - 2) == 2 && left == 1);
  MUST(cuMemRelease(handles[0]));
  expect("erased_at_release", pread(same, &left, 2, kPage - 2) == 2 && left == 0);
  MUST(cuMemRelease(handles[1]));
  MUST(cuModuleUnload(module));
  MUST(cuMemFree(out));
  return finish();
}
#endif
