// A module of the former version runs, is reported, and has all that it can reach zeroed. Its link
// is made by hand here: it is shorter than today's, and has the version at the same offset.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 -DMODULE --gputaint-mode=off --offload-device-only -c %s -o %t.module
// RUN: %emulate -O2 %s %if cuda %{ -lcuda %} -o %t
// RUN: %exits 0 %t %t.module | FileCheck %s --implicit-check-not=FAIL
// CHECK: untracked: a module was built by another version of gputaint; rebuild it
// CHECK: untracked: kernel 'triple' was built by another version
// The input, and the output twice.
// CHECK: 12288 bytes of global memory erased
#include "check.h"

#ifdef MODULE
__device__ uint64_t __gputaint_module[11] = {0, 0, 0, 0, 3};
extern "C" KERNEL(triple) { out[tid()] = 3 * in[tid()]; }
#else
#include "modules.h"

static unsigned firstWordOf(const unsigned *buffer) {
  unsigned word = 1;
  MUST(GPU(Memcpy)(&word, buffer, 4, GPU(MemcpyDeviceToHost)));
  return word;
}

int main(int /*argc*/, char **argv) {
  Module module;
  Function triple;
  Buffers b({word(0)});
  MUST(DRIVER(ModuleLoad)(&module, argv[1]));
  MUST(DRIVER(ModuleGetFunction)(&triple, module, "triple"));
  void *arguments[] = {static_cast<void *>(&b.in), static_cast<void *>(&b.out)};
  MUST(launch(triple, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  expect("it_runs", firstWordOf(b.out) == 9);

  // The emulator hands freed memory out again with its contents.
  unsigned *freed = b.out;
  MUST(GPU(Free)(b.out));
  MUST(GPU(Malloc)(&b.out, kBytes));
  expect("free_erases", b.out == freed && firstWordOf(b.out) == 0);
  MUST(launch(triple, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  gputaint_erase(b.out, 4);
  expect("erase_erases", firstWordOf(b.out) == 0);
  return finish();
}
#endif
