// A process has one map. A module that needs the other layout runs its original code and is
// reported, and all that it can reach is erased. Each of the two is the first in one run.
//
// TARGETS: cuda gfx942
// REQUIRES: cuda || slow
// RUN: %emulate -O1 -DMODULE --gputaint-labels=on --offload-device-only -c %s -o %t.labels
// RUN: %emulate -O1 -DMODULE --offload-device-only -c %s -o %t.bits
// RUN: %emulate -O1 %s %if cuda %{ -lcuda %} -o %t
// RUN: %exits 0 %t bits %t.bits %t.labels | FileCheck %s --implicit-check-not=FAIL -DHOW=with
// RUN: %exits 0 %t labels %t.labels %t.bits | FileCheck %s --implicit-check-not=FAIL -DHOW=without
// CHECK: PASS the_first_is_tracked
// CHECK: untracked: a module was built [[HOW]] labels, {{.*}} the same --gputaint-labels
// CHECK: untracked: kernel 'keep' was built with another --gputaint-labels
// CHECK: DONE
#include "check.h"

#include <cstring>

#ifdef MODULE
/// Leaves a word in a block of the heap, and shows whether it is still there after the free.
extern "C" KERNEL(keep) {
  out[0] = in[0];
  auto *block = static_cast<volatile unsigned *>(malloc(256));
  block[40] = in[0];
  free(const_cast<unsigned *>(block));
  block = static_cast<volatile unsigned *>(malloc(256));
  out[1] = block[40];
}
#else
#include "modules.h"

static Function load(const char *path) {
  Module module;
  Function keep;
  MUST(DRIVER(ModuleLoad)(&module, path));
  MUST(DRIVER(ModuleGetFunction)(&keep, module, "keep"));
  return keep;
}

static void run(Function keep, Buffers &b) {
  void *arguments[] = {static_cast<void *>(&b.in), static_cast<void *>(&b.out)};
  MUST(launch(keep, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
}

static unsigned wordAt(const unsigned *address) {
  unsigned value = 1;
  MUST(GPU(Memcpy)(&value, address, 4, GPU(MemcpyDeviceToHost)));
  return value;
}

int main(int /*argc*/, char **argv) {
  // This program has no kernels of its own, so the first module decides the layout.
  MUST(GPU(SetDevice)(0));
  MUST(GPU(Free)(nullptr));
  const Function first = load(argv[2]);
  Buffers b({word(0)});
  run(first, b);
  expect("the_first_is_tracked", taintIs(b.out, {word(0)}));
  size_t count = 0;
  const int wanted = std::strcmp(argv[1], "labels") == 0 ? GPUTAINT_OK : GPUTAINT_NO_LABELS;
  expect("names_need_labels", gputaint_count_named(b.out, 8, "input", &count) == wanted &&
                                  count == (wanted == GPUTAINT_OK ? 4 : 0) &&
                                  gputaint_allow_only(b.in, 4, "input") == wanted &&
                                  gputaint_retire("other") == wanted);

  MUST(gputaint_erase(b.out, kBytes));
  run(load(argv[3]), b);
  expect("the_second_runs_untracked", wordAt(b.out) == 3 && taintIs(b.out, {}));
  expect("its_heap_is_erased", wordAt(b.out + 1) == 0);
  // The emulator hands freed memory out again with its contents.
  unsigned *freed = b.out;
  MUST(GPU(Free)(b.out));
  MUST(GPU(Malloc)(&b.out, kBytes));
  expect("its_output_is_erased", b.out == freed && wordAt(b.out) == 0);
  return finish();
}
#endif
