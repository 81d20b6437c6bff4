// Modules that the program loads itself, through the driver API, are tracked.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 -DMODULE --offload-device-only -c %s -o %t.module
// RUN: head -c 1000 %t.module > %t.short
// RUN: %emulate -O2 %s %if cuda %{ -lcuda %} -o %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 0 %t %t.module %t.short
//
// A module that was not built to track is a finding.
// RUN: %emulate -O2 -DMODULE --gputaint-mode=off --offload-device-only -c %s -o %t.plain
// RUN: %exits 1 %t %t.plain %t.short | FileCheck %s
// CHECK: untracked: {{.*}}reverse
#include "check.h"

constexpr unsigned kTile = 4096;

#ifdef MODULE
extern "C" KERNEL(reverse) {
  __shared__ unsigned tile[kTile / 4];
  tile[tid()] = in[tid()];
  __syncthreads();
  out[tid()] = tile[blockDim.x - 1 - tid()];
}
#else
#include "modules.h"

int main(int /*argc*/, char **argv) {
  Buffers b({word(0)});
  Module module;
  Function reverse;
  expect("cut_short", DRIVER(ModuleLoad)(&module, argv[2]) != 0);
  MUST(DRIVER(ModuleLoad)(&module, argv[1]));
  expect("no_such_kernel", DRIVER(ModuleGetFunction)(&reverse, module, "other") != 0);
  (void)GPU(GetLastError)();
  MUST(DRIVER(ModuleGetFunction)(&reverse, module, "reverse"));
  MUST(DRIVER(ModuleGetFunction)(&reverse, module, "reverse"));

  void *each[] = {static_cast<void *>(&b.in), static_cast<void *>(&b.out)};
  MUST(launch(reverse, 1, 1, 1, 4, 1, 1, 0, nullptr, each, nullptr));
  expect("arguments", taintIs(b.out, {word(3)}));

  unsigned *packed[] = {b.in, b.out};
  size_t size = sizeof packed;
  void *extra[] = {LAUNCH(BUFFER_POINTER), static_cast<void *>(packed), LAUNCH(BUFFER_SIZE), &size,
                   LAUNCH(END)};
  MUST(launch(reverse, 1, 1, 1, 8, 1, 1, 0, nullptr, nullptr, extra));
  expect("packed_arguments", taintIs(b.out, {word(7)}));

  MUST(launch(reverse, 1, 1, 1, 16, 1, 1, kMostStaticShared - kTile, nullptr, each, nullptr));
  expect("all_shared_memory", taintIs(b.out, {word(15)}));
  MUST(DRIVER(ModuleUnload)(module));
  return finish();
}
#endif
